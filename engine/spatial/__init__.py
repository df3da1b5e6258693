"""Positions: grids, time zones, regions, and spreading from stations to a grid."""
