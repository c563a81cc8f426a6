"""Beam search, ensembles and scoring, over any model that can take a step."""
