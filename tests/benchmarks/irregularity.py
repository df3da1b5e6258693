"""Whether the irregularity index predicts the gain from correction on `ozone-france`.

python tests/benchmarks/irregularity.py [METHOD...]
"""

import sys
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from run import SHARED

from trueplume.engine import diagnose, ingest
from trueplume.engine.diagnostics.network import rank_correlation

SPLIT = "2016-01-01"


def beyond(first, second, known):
    """The ranks of two columns, less what a line through the ranks of `known` explains."""
    ranks = pd.concat([first, second, known], axis=1, keys=range(3)).dropna().rank()
    return (ranks[i] - np.polyval(np.polyfit(ranks[2], ranks[i], 1), ranks[2]) for i in (0, 1))


def links(workspace, method):
    earlier = diagnose(workspace, "o3", method, split=SPLIT).stations
    later = diagnose(workspace, "o3", method, start=SPLIT).stations
    index, distance, gain = (earlier[k] for k in ("irregularity_raw", "distance_raw", "later_gain"))
    return {
        "index in 2016, gain in 2016": (later["irregularity_raw"], later["gain"]),
        "index in 2015, gain in 2016": (index, gain),
        "the same, at equal distance": beyond(index, gain, distance),
        "index in 2015, agreement in 2016": (index, earlier["later_ioa"]),
        "distance in 2015, gain in 2016": (distance, gain),
        "gain in 2015, gain in 2016": (earlier["gain"], gain),
    }


if __name__ == "__main__":
    with TemporaryDirectory() as workspace:
        ingest(workspace, sorted((SHARED / "data/ozone-france").iterdir()))
        for method in sys.argv[1:] or ("kalman", "kfan", "cnn"):
            found = {
                name: rank_correlation(*pair) for name, pair in links(workspace, method).items()
            }
            print(f"{method}\n{pd.DataFrame.from_dict(found, 'index').round(2)}\n", flush=True)
