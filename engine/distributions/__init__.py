"""Uncertain forecasts, behind one interface."""

from trueplume.engine.distributions.base import Distribution
from trueplume.engine.distributions.ensemble import Ensemble, member_mean, quantiles

__all__ = ["Distribution", "Ensemble", "member_mean", "quantiles"]
