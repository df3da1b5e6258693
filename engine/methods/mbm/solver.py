"""The exact minimum of the ensemble CRPS, by the simplex method.

The CRPS is a weighted sum of absolute residuals, one for each case and member, less a term that is
linear in the parameters. Its minimum lies at a vertex, where as many residuals are zero as there
are parameters. Each step frees one of those, and follows that edge to its lowest point.
"""

import numpy as np

from trueplume.engine.kernels import kernel

# Parameters come in this order, and those of any further predictors follow.
ALPHA, BETA, GAMMA1, GAMMA2 = range(4)

_MOST_STEPS = 500  # a fit takes about 20
_JITTER = 1e-8  # parts tied residuals, as of dry days, among which the steps could go in circles
_ANCHOR = 1e-7  # a pull towards the raw ensemble, which settles what the data leave open


@kernel
def minimum_crps(
    members: np.ndarray,
    predictors: np.ndarray,
    spread: np.ndarray,
    observed: np.ndarray,
    chosen: np.ndarray,
    free: np.ndarray,
) -> np.ndarray:
    """The (fit, parameter) changes from the raw ensemble, whose first four are 0, 1, 1 and 0.

    The tables are (fit, case), with a further axis of members, and of predictors: first the
    ensemble mean. A fit trains on its `chosen` cases, and changes only its `free` parameters.
    """
    fits, cases, size = members.shape
    changes = np.zeros(free.shape)
    room = cases * size + 2 * free.shape[1]
    design = np.empty((free.shape[1], room))
    residual, weight = np.empty(room), np.empty(room)
    for fit in range(fits):
        terms = np.nonzero(free[fit])[0]
        tilt, rows = np.zeros(len(terms)), 0
        for case in np.nonzero(chosen[fit])[0]:
            first, delta = rows, spread[fit, case]
            for value in members[fit, case]:
                if not np.isnan(value):
                    residual[rows] = np.float64(observed[fit, case]) - value
                    residual[rows] += _JITTER * np.sin(np.float64(rows * rows))
                    weight[rows] = value - predictors[fit, case, 0]  # the anomaly, for now
                    rows += 1
            for column, term in enumerate(terms):
                if GAMMA1 <= term <= GAMMA2:
                    factor = 1.0 if term == GAMMA1 else 1 / delta if delta > 0 else 0.0
                    tilt[column] -= factor * delta / 2
                    for row in range(first, rows):
                        design[column, row] = factor * weight[row]
                else:
                    which = 0 if term == BETA else term - GAMMA2
                    value = 1.0 if term == ALPHA else predictors[fit, case, which]
                    for row in range(first, rows):
                        design[column, row] = value
            for row in range(first, rows):
                weight[row] = 1 / (rows - first)
        if rows:
            rows = _add_walls_and_anchors(design, residual, weight, tilt, terms, rows)
            found = _descend(design, residual[:rows], weight[:rows], tilt)
            for column, term in enumerate(terms):
                changes[fit, term] = found[column]
    return changes


@kernel
def _add_walls_and_anchors(
    design: np.ndarray,
    residual: np.ndarray,
    weight: np.ndarray,
    tilt: np.ndarray,
    terms: np.ndarray,
    rows: int,
) -> int:
    """Add a row for each gamma ≥ 0, and last a faint one that holds each parameter in place."""
    count = len(terms)
    for column, term in enumerate(terms):
        steepest = abs(tilt[column]) + 1e-30
        for row in range(rows):
            steepest += weight[row] * abs(design[column, row])
        for row in range(rows, rows + 2 * count):
            design[column, row] = (row - rows) % count == column
        wall, anchor = rows + column, rows + count + column
        # |gamma| − gamma is nothing from 0 up, and below that steeper than the CRPS can be.
        weight[wall] = steepest if GAMMA1 <= term <= GAMMA2 else 0.0
        tilt[column] -= weight[wall]
        residual[wall] = -1.0 if term == GAMMA1 else -_JITTER
        residual[anchor], weight[anchor] = 0.0, _ANCHOR * steepest
    return rows + 2 * count


@kernel
def _descend(
    design: np.ndarray, residual: np.ndarray, weight: np.ndarray, tilt: np.ndarray
) -> np.ndarray:
    """Minimise Σ weight·|residual − θ·design| + θ·tilt, from the vertex of the last rows."""
    count, rows = len(tilt), len(residual)
    theta, edges = np.zeros(count), np.zeros((count, count))
    vertex = np.arange(rows - count, rows)
    pull = np.empty(rows)  # a row's weight, with its residual's sign; 0 at the vertex
    gradient = tilt.copy()
    for row in range(rows):
        pull[row] = weight[row] * np.sign(residual[row])
    for column in range(count):
        edges[column, column] = 1
        gradient[column] -= _dot(pull, design[column])
    rate, reach, ahead = np.empty(rows), np.empty(rows), np.empty(rows, np.uint32)

    for _ in range(_MOST_STEPS):
        edge, excess, sign = -1, 1e-9, 0.0
        for other in range(count):
            slope = _dot(edges[other], gradient)
            if abs(slope) / weight[vertex[other]] - 1 > excess:
                edge, excess, sign = other, abs(slope) / weight[vertex[other]] - 1, -np.sign(slope)
        if edge < 0:
            break

        rate[:] = 0
        for column in range(count):
            along = sign * edges[edge, column]
            for row in range(rows):
                rate[row] += along * design[column, row]
        for row in range(rows):
            reach[row] = residual[row] / rate[row]
        met = 0
        for row in range(rows):
            ahead[met] = row
            met += pull[row] * rate[row] > 0
        left = vertex[edge]
        crossed = _lowest_point(ahead[:met], reach, pull, rate, excess * weight[left] / 2)
        if crossed == met:
            break
        entering = ahead[crossed]
        step = reach[entering]

        for row in range(rows):
            residual[row] -= step * rate[row]
        for row in ahead[:crossed]:
            _set_pull(row, -pull[row], pull, design, gradient)
        _set_pull(entering, 0.0, pull, design, gradient)
        _set_pull(np.uint32(left), -sign * weight[left], pull, design, gradient)
        vertex[edge] = entering
        for column in range(count):
            theta[column] += step * sign * edges[edge, column]
            edges[edge, column] *= sign / rate[entering]
        for other in range(count):
            overlap = _dot(edges[other], design[:, entering]) * (other != edge)
            for column in range(count):
                edges[other, column] -= overlap * edges[edge, column]
    return theta


@kernel
def _set_pull(
    row: np.uint32, value: float, pull: np.ndarray, design: np.ndarray, gradient: np.ndarray
) -> None:
    for column in range(len(gradient)):
        gradient[column] -= (value - pull[row]) * design[column, row]
    pull[row] = value


@kernel
def _lowest_point(
    ahead: np.ndarray, reach: np.ndarray, pull: np.ndarray, rate: np.ndarray, descent: float
) -> int:
    """Where on an edge the rows crossed have used up the descent: a weighted quickselect.

    Returns the position in `ahead` of the row to stop at, with those crossed before it.
    """
    low, high = 0, len(ahead)
    while low < high:
        # The stop is mostly among the nearest rows, so the pivot is the least of a sample.
        best = high - 1
        for position in range(low, high, max((high - low) // 8, 8)):
            if reach[ahead[position]] < reach[ahead[best]]:
                best = position
        pivot = ahead[best]
        ahead[best] = ahead[high - 1]
        split, limit = low, reach[pivot]
        for position in range(low, high - 1):
            row = ahead[position]
            if reach[row] < limit:
                ahead[position], ahead[split] = ahead[split], row
                split += 1
        ahead[high - 1] = ahead[split]
        ahead[split] = pivot
        used = 0.0
        for row in ahead[low:split]:
            used += pull[row] * rate[row]
        if used >= descent:
            high = split
            continue
        descent -= used + pull[pivot] * rate[pivot]
        if descent <= 0:
            return split
        low = split + 1
    return low


@kernel
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for position in range(len(first)):
        total += first[position] * second[position]
    return total
