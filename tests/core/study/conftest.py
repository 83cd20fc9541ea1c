import json
from functools import cache

import pytest

from leafwise.study import read_table


@pytest.fixture(scope="session")
def weka(data):
    """Weka 3.6.14's results, by table."""
    return json.loads((data / "tables" / "weka-reference.json").read_text())["datasets"]


@pytest.fixture(scope="session")
def public(data):
    return cache(lambda name: read_table(data / "tables" / f"{name}.arff"))


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file with this suffix."""

    def read(content, suffix, **options):
        path = tmp_path / f"table{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read
