"""A folder of forecasts, observations and results."""

from trueplume.engine.workspace.folder import Workspace

__all__ = ["Workspace"]
