"""Plots of the diagnostics, and what they say in words."""
