"""Widgets and wiring, with no arithmetic."""
