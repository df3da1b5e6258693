"""The plots of a case review."""
