"""What the tests of tables share."""


def series(delivery, variable=0):
    """The first station's observations by time."""
    values = delivery.observations[variable][0].to_series().dropna()
    return {f"{time:%Y-%m-%d %H}": round(value, 3) for time, value in values.items()}
