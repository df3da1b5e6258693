"""Convolutional networks (Eslami 2020)."""
