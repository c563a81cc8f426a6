"""The default method: consensus decoding by expected n-gram matches."""
