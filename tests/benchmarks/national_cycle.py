"""A new cycle at national size, corrected by the default method, as whole processes."""

import multiprocessing
from pathlib import Path
from tempfile import TemporaryDirectory

from run import heading, row, whole_process


def build(folder):
    """Returns the last cycle at which a fit is due, and the one after it."""
    import national
    from support import deliver

    from trueplume.engine import methods

    year = national.year()
    stations = year.stations.assign(name=year.stations.index).rename_axis("station")
    forecasts = list(year.forecasts.values())
    deliver(folder, stations=stations, observations=[year.observed], forecasts=forecasts)
    cycles = year.forecasts["cycle"].values
    due = methods.create("blend").fitted_at(cycles)[-2]
    return [str(cycle) for cycle in cycles[cycles >= due][:2]]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        # Apart, since on Linux a child's peak memory starts at its parent's.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            cycles = pool.apply(build, [Path(folder, "work")])
        heading("A national cycle", "Wall clock", "CPU", "Peak memory")
        for title, cycle in zip(("With a new fit", "With a stored fit"), cycles, strict=True):
            line = f"correct work --variable pm25 --from {cycle} --to {cycle}"
            row(title, *whole_process(line, folder))
