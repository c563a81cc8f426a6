"""Making one better translation from the outputs of several systems."""
