"""Daily values in local standard time, and the air quality index."""
