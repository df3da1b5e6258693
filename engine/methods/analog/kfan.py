"""The Kalman filter run on the analog forecast (Djalalova 2015)."""

import numpy as np

from trueplume.engine.methods.analog.method import Analog
from trueplume.engine.methods.day_by_day import Days
from trueplume.engine.methods.kalman import Kalman


class Kfan(Analog, Kalman):
    """The analog forecast less its own tracked bias: NOAA's operational method of 2024."""

    # The search is the cost. Its guesses are kept, and the filter is run over all of them again,
    # so that the next cycle equals a full run.
    resumes = ("guess",)

    @property
    def history_days(self) -> None:
        return None

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        found = self.guess(days)
        guess = np.where(np.isnan(found), days.raw[:, days.first :], found)
        guesses = np.concatenate([days.table("guess"), guess], axis=1) if days.first else guess
        bias = self.bias(days, guesses, self.ordinary(days))
        return {"value": np.where(np.isnan(bias), found, guess - bias), "guess": guess}
