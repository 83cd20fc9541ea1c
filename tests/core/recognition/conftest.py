import pytest

from leafwise.recognition import Extractor, load_embedder
from leafwise.settings import Settings


@pytest.fixture(scope="session")
def embedder(weights):
    return load_embedder(Settings())


@pytest.fixture(scope="session")
def extractor(embedder):
    return Extractor(embedder)
