"""Every method on every real set, as the tables of docs/skill.md.

    python tests/benchmarks/skill.py [--keep FOLDER] [SET...]

With --keep, the workspaces stay, and a second run computes only what has changed.
"""

import argparse
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import left_out
from run import SHARED

from trueplume.engine import TrueplumeError, Workspace, correct, ingest, verify
from trueplume.engine.methods import METHODS
from trueplume.engine.pipeline.runs import Subject

RIVALS = ("raw", "persistence", "analog", "kfan")


class Set(NamedTuple):
    variable: str
    start: str
    selection: dict = {}  # noqa: RUF012
    maps: bool = False


SETS = {
    "ozone-france": Set("o3", "2016-01-01"),
    "pm25-los-angeles": Set("pm25", "2024-01-01", {"cycle_hour": 12}),
    "smoke-northwest-2015": Set("pm25", "2015-08-10", maps=True),
    "pm25-atlanta-daily": Set("pm25", "2005-01-01", maps=True),
    "ozone-sao-paulo": Set("o3", "2018-10-11"),
    "temperature-northwest": Set("temperature", "2004-01-26", maps=True),
    "temperature-netherlands": Set("temperature", "2021-01-01", {"leads": range(6, 49, 6)}),
    "rain-innsbruck": Set("precipitation", "2010-01-01"),
}


def figure(row, score, digits=2):
    if row.get(score, float("nan")) != row.get(score):
        return ""
    ends = (row[f"{score}_{end}"] for end in ("low", "high"))
    return "{:.{d}f} ({:.{d}f}–{:.{d}f})".format(row[score], *ends, d=digits)


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    print("", *("| " + " | ".join(line) + " |" for line in lines), sep="\n", flush=True)


def methods_table(workspace, case):
    seconds = {}
    for name in METHODS:
        with suppress(TrueplumeError):  # a method that does not suit such forecasts
            started = time.perf_counter()
            correct(workspace, case.variable, name, start=case.start)
            seconds[name] = time.perf_counter() - started
    scores = verify(workspace, case.variable, [*seconds], start=case.start, **case.selection)
    is_ensemble = Subject.of(Workspace(workspace), case.variable).is_ensemble
    print(f"\n{scores['n'].iloc[0]:,} cases of {case.variable}, issued from {case.start}.")
    rows = [
        [
            f"`{row['method']}`",
            figure(row, "rmse"),
            figure(row, "crps", 3),
            f"{row['coverage80']:.0%}".replace("nan%", ""),
            f"{seconds[row['method']]:.0f}",
        ]
        for _, row in scores.sort_values("crps" if is_ensemble else "rmse").iterrows()
    ]
    table(["Method", "RMSE", "CRPS", "80% interval holds", "Seconds"], rows)


def days_table(workspace, case):
    """Of the AQI's categories: the Brier score of passing into each, and the CSI of AQI 100."""
    variable = Workspace(workspace).variable(case.variable)
    bottoms = list(Workspace(workspace).aqi_scale.bottoms(variable).values())[1:4]
    thresholds = [bottom - 1e-3 for bottom in bottoms]
    options = {"start": case.start, "daily": True, "thresholds": thresholds, **case.selection}
    scores = verify(workspace, case.variable, [*RIVALS, "blend"], **options)
    rows = []
    for name, own in scores.groupby("method", sort=False):
        action = own.iloc[1]
        counts = (f"{action[count]:,}" for count in ("hits", "misses", "false_alarms"))
        briers = " / ".join(f"{brier:.4f}" for brier in own["brier"])
        holds = f"{action['coverage80']:.0%}".replace("nan%", "")
        rows.append([f"`{name}`", figure(action, "csi"), " / ".join(counts), briers, holds])
    head = ["Days", "CSI of AQI 100", "Hits / misses / false alarms"]
    table([*head, "Brier of AQI 50 / 100 / 150", "80% interval holds"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), metavar="SET")
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = arguments.keep or Path(stack.enter_context(TemporaryDirectory()))
        for name in arguments.sets:
            workspace, case = folder / name, SETS[name]
            ingest(workspace, SHARED / "data" / name)
            print(f"\n### {name}")
            methods_table(workspace, case)
            if case.variable in ("pm25", "o3"):
                with suppress(TrueplumeError):  # São Paulo's leads cover no whole day
                    days_table(workspace, case)
            if case.maps:
                scores = left_out.scores(workspace, case.variable, case.start)
                rows = [[label, f"{rmse:.2f}"] for label, rmse in scores.items()]
                table(["Map", "RMSE at monitors left out"], rows)


if __name__ == "__main__":
    main()
