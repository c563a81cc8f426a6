"""Making and filtering corpora."""
