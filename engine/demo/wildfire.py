"""The example's saved case."""

from trueplume.engine.pipeline import cases
from trueplume.engine.workspace import Workspace

NAME = "Northwest wildfires (simulated)"
NOTES = (
    "Simulated. Three fires broke out in Washington and Idaho from 4 August, and the model "
    "carries only a quarter of their smoke. Did the correction catch up, and how fast?"
)


def save_wildfire(workspace: Workspace) -> None:
    """The latest large episode of smoke, if the example is big enough to have one."""
    found = cases.episodes(workspace, "pm25")
    if own := [each.case for each in found if each.case.end.isoformat() >= "2026-08-05"]:
        cases.store(workspace, own[0], None, name=NAME, notes=NOTES)
