import pytest

from trueplume.engine.readers import Hints, read


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table"

    def load(content, **hints):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, Hints(**hints))

    return load
