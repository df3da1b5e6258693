"""Geostatistical output perturbation (Gel, Raftery and Gneiting 2004)."""
