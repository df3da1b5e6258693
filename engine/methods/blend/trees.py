"""Gradient-boosted trees, kept in LightGBM's own text."""

from functools import lru_cache
from typing import Any

import numpy as np

# One thread each, since the result must not depend on the machine; several are grown at once.
_ALWAYS = {"num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1}
_ALWAYS |= {
    "max_bin": 63,
    "bin_construct_sample_cnt": 3000,
    "enable_bundle": False,
    "lambda_l2": 10,
}


def for_errors(
    inputs: np.ndarray, target: np.ndarray, weight: np.ndarray, days: int, seed: int
) -> str:
    # Random splits of few inputs: there are many cases, but only as many weathers as days.
    options = {"extra_trees": True, "feature_fraction": 0.3, "num_leaves": 31, "seed": seed}
    options |= {"min_data_in_leaf": max(20, len(target) // 400)}
    return _grow(inputs, target, weight, min(120, 20 + 2 * days, 10 + len(target) // 50), options)


def for_sizes(inputs: np.ndarray, sizes: np.ndarray, weight: np.ndarray) -> str:
    options = {"objective": "gamma", "extra_trees": True, "feature_fraction": 0.5}
    options |= {"num_leaves": 8, "min_data_in_leaf": max(50, len(sizes) // 200)}
    return _grow(
        inputs, sizes + sizes.mean() / 50 + 1e-6, weight, min(50, 10 + len(sizes) // 100), options
    )


def predict(text: str, inputs: np.ndarray, *, by_input: bool = False) -> np.ndarray:
    """`by_input` gives each input's share, and last what the trees add to every case."""
    return _parsed(text).predict(inputs, pred_contrib=by_input, num_threads=1)


def _grow(
    inputs: np.ndarray, target: np.ndarray, weight: np.ndarray, count: int, options: dict[str, Any]
) -> str:
    import lightgbm

    data = lightgbm.Dataset(inputs, target, weight=weight)
    return lightgbm.train(
        _ALWAYS | options, data, count, keep_training_booster=True
    ).model_to_string()


@lru_cache(16)
def _parsed(text: str) -> Any:
    import lightgbm

    return lightgbm.Booster(model_str=text)
