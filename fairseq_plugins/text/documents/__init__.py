"""A line is a document: its sentences, its case, and what must be copied. See `reader`."""
