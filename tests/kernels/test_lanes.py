import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numba import njit

from trueplume.engine.kernels import in_parallel, lanes
from trueplume.engine.kernels.lanes import WIDTH, load, splat, store

sixteen = arrays(np.float32, WIDTH, elements=st.floats(-1e6, 1e6, width=32) | st.just(np.nan))


@njit
def arithmetic(first, second):
    a, b, out = load(first, 0), load(second, 0), lanes.rows(8, np.float32)
    chosen = lanes.where(lanes.present(a), a, splat(7))
    for row, found in enumerate(
        (a + b, a - b, a * b, a / b, lanes.sqrt(abs(a)), min(a, b), max(a, b), chosen)
    ):
        store(out, row * WIDTH, found)
    return out, lanes.anywhere(a > b)


@njit
def keys(values, tag):
    out = np.empty(WIDTH, np.uint64)
    store(out, 0, lanes.tagged(load(values, 0), tag))
    return out


@given(sixteen, sixteen)
def test_lanes_compute_as_numpy_does(a, b):
    found, any_greater = arithmetic(a, b)
    with np.errstate(all="ignore"):
        expected = [a + b, a - b, a * b, a / b, np.sqrt(abs(a))]
    expected += [np.where(b < a, b, a), np.where(a < b, b, a), np.nan_to_num(a, nan=7)]
    np.testing.assert_array_equal(found, expected)
    assert any_greater == (a > b).any()


@given(sixteen)
def test_keys_sort_by_magnitude_with_nan_last_and_then_by_tag(values):
    order = np.concatenate([keys(values, 1), keys(values, 2)]).argsort(kind="stable")
    np.testing.assert_array_equal(order, np.tile(abs(values), 2).argsort(kind="stable"))


@pytest.mark.parametrize("dtype", [np.float32, np.uint64])
def test_rows_start_on_a_cache_line(dtype):
    held = [lanes.rows(count, dtype) for count in range(1, 20)]
    assert {rows.ctypes.data % 64 for rows in held} == {0}


def test_a_padded_table_lies_between_nans():
    flat, table = lanes.padded((2, 3, 4))
    table[:] = 1
    padding = [np.nan] * lanes.PAD
    np.testing.assert_array_equal(flat, [padding + [1] * 12 + padding] * 2)


def test_parallel_work_is_all_done_and_reported():
    done, reported = [], []
    in_parallel(done.append, range(4), reported.append)
    assert sorted(done) == [0, 1, 2, 3]
    assert reported == [0.25, 0.5, 0.75, 1]


def test_an_error_in_parallel_work_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda item: 1 / item, [1, 0, 2])
