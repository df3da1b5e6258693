"""Regression on a deterministic run, and ensembles dressed around it."""
