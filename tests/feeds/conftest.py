import pytest
from mirror import guarded


@pytest.fixture(autouse=True)
def mirror():
    with guarded() as server:
        yield server
