"""The scale on which a variable's errors are about equally large at any level."""

import numpy as np

from trueplume.engine.schema.variables import Variable

NOISE = 3.0  # µg/m³: below this, monitors of particles differ by amounts and not by factors


class Stretch:
    def onto(self, values: np.ndarray) -> np.ndarray:
        return values

    def back(self, stretched: np.ndarray) -> np.ndarray:
        return stretched

    def error(self, centre: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        """Of two stretched values."""
        return outcome - centre

    def outcome(self, centre: np.ndarray, error: np.ndarray) -> np.ndarray:
        """In the variable's own units."""
        return self.back(centre + error)


class Root(Stretch):
    def onto(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(values, 0))

    def back(self, stretched: np.ndarray) -> np.ndarray:
        return np.maximum(stretched, 0) ** 2


class Logarithm(Stretch):
    """An error upward is a plain share, or in thick smoke the highest members would explode."""

    def onto(self, values: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(values, 0) + NOISE)

    def back(self, stretched: np.ndarray) -> np.ndarray:
        return np.exp(stretched) - NOISE

    def error(self, centre: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        return np.where(outcome > centre, np.expm1(outcome - centre), outcome - centre)

    def outcome(self, centre: np.ndarray, error: np.ndarray) -> np.ndarray:
        return np.exp(centre) * (np.exp(np.minimum(error, 0)) + np.maximum(error, 0)) - NOISE


def is_particles(variable: Variable) -> bool:
    return variable.name in ("pm25", "pm10")


def stretch_of(variable: Variable) -> Stretch:
    if is_particles(variable):
        return Logarithm()
    return Root() if variable.family == "gamma0" else Stretch()
