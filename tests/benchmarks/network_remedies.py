"""What each setting of the networks gains on `ozone-france`, in the second half of 2015.

python tests/benchmarks/network_remedies.py [METHOD...]

A row departs from REFERENCE in what it names, and gives the mean over the seeds. A method's row
of least RMSE is its default.
"""

import sys
from tempfile import TemporaryDirectory

import numpy as np
from run import SHARED

from trueplume.engine import correct, ingest, verify

VALIDATION = {"start": "2015-07-01", "end": "2015-12-30"}  # no forecast in it is valid in 2016
SEEDS = (0, 1, 2)
EPISODE = 120  # µg/m³ in an hour
REFERENCE = {
    "history": 3,
    "mean_days": 14,
    "night_weight": 1,
    "episode_weight": 1,
    "second": "none",
}
REMEDIES = [
    *({"history": days} for days in (1, 2, 7)),
    *({"mean_days": days} for days in (7, 28)),
    {"night_weight": 2},
    {"episode_weight": 3},
    {"second": "kalman"},
]
TRIALS = {
    "cnn": [{}, {"history": 0, "mean_days": 0}, *REMEDIES, {"irregularity": True}],
    "cnn-observed": [{}, {"history": 1, "mean_days": 0}, *REMEDIES, {"local": True}],
}


def scores(workspace, name, settings):
    correct(workspace, "o3", name, settings=settings, **VALIDATION)
    night = verify(workspace, "o3", name, by="daynight").set_index("daynight").loc["night"]
    whole = verify(workspace, "o3", name, thresholds=[EPISODE]).iloc[0]
    return whole["rmse"], night["rmse"], whole["pod"], whole["far"]


def main(names):
    print("| Method | Settings | RMSE | Seeds' range | At night | POD | FAR |\n" + "|---" * 7 + "|")
    with TemporaryDirectory() as workspace:
        ingest(workspace, list((SHARED / "data/ozone-france").iterdir()))
        for name in names:
            for trial in TRIALS[name]:
                settings = REFERENCE | trial
                found = np.array([scores(workspace, name, settings | {"seed": s}) for s in SEEDS])
                rmse, *others = found.mean(axis=0)
                figures = " | ".join(f"{x:.2f}" for x in (rmse, np.ptp(found[:, 0]), *others))
                label = " ".join(f"`{key}={value}`".lower() for key, value in trial.items())
                print(f"| `{name}` | {label or 'reference'} | {figures} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or TRIALS)
