from trueplume import engine
from trueplume.dashboard.commands import options


def info(workspace: options.Workspace) -> None:
    """Say what a workspace holds, its age and gaps, and which results are stale."""
    print(engine.info(workspace))
