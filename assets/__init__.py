"""Outlines, place names, the style sheet and the logo."""
