import pytest

from tests.support.drawn_sets import private_cache


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path_factory):
    return private_cache(monkeypatch, tmp_path_factory.getbasetemp() / "evaluation-cache")
