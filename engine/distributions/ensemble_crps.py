"""The CRPS of ensembles: mean|x − y| − Σ|x − x'| / 2M², or / 2M(M − 1) in the fair form."""

import numpy as np

from trueplume.engine.distributions.blocks import by_blocks
from trueplume.engine.kernels import kernel


def ensemble_crps(
    members: np.ndarray, observed: np.ndarray, *, fair: bool, circular: bool
) -> np.ndarray:
    """With the members along the last axis."""

    def score(members: np.ndarray, observed: np.ndarray) -> np.ndarray:
        errors = np.subtract(members, observed, dtype=np.float32, order="C")
        if circular:
            errors = (errors + 180) % 360 - 180
        errors.sort()  # NumPy's vectorised sort is several times as fast as numba's
        return _of_sorted(errors, fair, circular)

    return by_blocks(score, members, observed[..., None])


@kernel
def _of_sorted(errors: np.ndarray, fair: bool, circular: bool) -> np.ndarray:
    scores = np.empty(len(errors))
    for case, row in enumerate(errors):
        count = len(row)
        while count and np.isnan(row[count - 1]):
            count -= 1
        distance = apart = 0.0
        for rank in range(count):
            distance += abs(row[rank])
            apart += (2 * rank + 1 - count) * row[rank]
        if circular:  # pairs more than half a turn apart are nearer the other way round
            for rank in range(count):
                for other in range(rank):
                    apart -= 2 * max(row[rank] - row[other] - 180, 0)
        scores[case] = (distance - apart / max(count - fair, 1)) / count
    return scores
