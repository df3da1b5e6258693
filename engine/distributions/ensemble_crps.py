"""The CRPS of ensembles: mean|x − y| − Σ|x − x'| / 2M², or / 2M(M − 1) in the fair form."""

import numpy as np

from trueplume.engine.distributions.blocks import by_blocks
from trueplume.engine.kernels import kernel
from trueplume.engine.kernels.lanes import WIDTH, load, present, rows, splat, store, where


def ensemble_crps(
    members: np.ndarray, observed: np.ndarray, *, fair: bool, circular: bool
) -> np.ndarray:
    """With the members along the last axis."""

    def score(members: np.ndarray, observed: np.ndarray) -> np.ndarray:
        errors = np.subtract(members, observed, dtype=np.float32, order="C")
        return _scores((errors + 180) % 360 - 180 if circular else errors, fair, circular)

    return by_blocks(score, members, observed[..., None])


@kernel
def _scores(errors: np.ndarray, fair: bool, circular: bool) -> np.ndarray:
    """All pairs of members, for sixteen cases at once: quicker than a sort at any usual size."""
    cases, members = errors.shape
    scores, block = np.empty(cases + WIDTH, np.float32), rows(members, np.float32)
    zero, one, turn = splat(0.0), splat(1.0), splat(360.0)
    for start in range(0, cases, WIDTH):
        for lane in range(WIDTH):
            row = errors[min(start + lane, cases - 1)]
            for member in range(members):
                block[member, lane] = row[member]
        count = distance = apart = zero
        for member in range(members):
            error, own = load(block, member * WIDTH), zero
            counted = present(error)
            error = where(counted, error, zero)
            store(block, member * WIDTH, error)
            for other in range(member):
                gap = abs(error - load(block, other * WIDTH))
                own += min(gap, turn - gap) if circular else gap
            count += where(counted, one, zero)
            distance += abs(error)
            apart += own
        apart = apart - (splat(members) - count) * distance  # the missing ones stood at zero
        others = max(count - one, one) if fair else count
        store(scores, start, (distance - apart / others) / count)
    return scores[:cases]
