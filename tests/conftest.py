import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference numbers, which is no part of the project."""
    default = Path(__file__).parents[2] / "shared"
    folder = Path(os.environ.get("TRUEPLUME_SHARED", default))
    if not (folder / "data").is_dir():
        pytest.skip(f"no real data in {folder}; set TRUEPLUME_SHARED")
    return folder


@pytest.fixture(scope="session")
def small_example(tmp_path_factory):
    """For reading only."""
    from trueplume.engine.demo import build

    return build(tmp_path_factory.mktemp("example"), stations=40, days=45)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
