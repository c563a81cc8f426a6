"""Metrics, significance tests and the report."""
