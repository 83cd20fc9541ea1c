import pytest

from leafwise.models.embedder import load_embedder
from leafwise.models.extractor import Extractor
from leafwise.settings import Settings


@pytest.fixture(scope="session")
def embedder(weights):
    return load_embedder(Settings())


@pytest.fixture(scope="session")
def extractor(embedder):
    return Extractor(embedder)
