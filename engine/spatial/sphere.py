"""Distances and directions between (lat, lon) positions, in km and degrees."""

import numpy as np

RADIUS_KM = 6378.1  # the equator's, as in Gel, Raftery and Gneiting's variograms

Position = tuple[np.ndarray, np.ndarray] | np.ndarray


def distance(start: Position, end: Position) -> np.ndarray:
    """Along the great circle, to within a metre."""
    (lat, lon), (to_lat, to_lon) = np.radians(start), np.radians(end)
    # Expanded, so that of broadcast positions only each one's own sines are taken.
    along = np.cos(lat) * np.cos(lon) * (np.cos(to_lat) * np.cos(to_lon))
    along += np.cos(lat) * np.sin(lon) * (np.cos(to_lat) * np.sin(to_lon))
    return RADIUS_KM * np.arccos(np.clip(along + np.sin(lat) * np.sin(to_lat), -1, 1))


def bearing(start: Position, end: Position) -> np.ndarray:
    """Clockwise from north, on setting out."""
    (lat, lon), (to_lat, to_lon) = np.radians(start), np.radians(end)
    north = np.cos(lat) * np.sin(to_lat) - np.sin(lat) * np.cos(to_lat) * np.cos(to_lon - lon)
    return np.degrees(np.arctan2(np.cos(to_lat) * np.sin(to_lon - lon), north)) % 360


def unit_vectors(lat: np.ndarray, lon: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """On (3, position). The nearest on the sphere is the nearest among these."""
    lat, lon = np.radians(lat, dtype=np.float64), np.radians(lon, dtype=np.float64)
    across = np.cos(lat)
    return np.array([across * np.cos(lon), across * np.sin(lon), np.sin(lat)], dtype)
