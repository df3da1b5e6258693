"""Correction, verification and storage: xarray in, xarray out."""
