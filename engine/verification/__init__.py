"""Scores of forecasts against observations, by any grouping, with intervals."""

from trueplume.engine.verification.groups import groupings
from trueplume.engine.verification.sample import Sample
from trueplume.engine.verification.scores import REFERENCES, SCORES, Score
from trueplume.engine.verification.tally import Tally

__all__ = ["REFERENCES", "SCORES", "Sample", "Score", "Tally", "groupings"]
