"""Member-by-member calibration (Van Schaeybroeck and Vannitsem 2015)."""
