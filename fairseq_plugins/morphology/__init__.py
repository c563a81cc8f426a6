"""Tagging, normalised words, form dictionaries and reinflection."""
