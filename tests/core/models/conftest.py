import pytest

from leafwise.models.backbones.loading import load_embedder
from leafwise.models.catalogue import DEFAULT
from leafwise.models.extractor import Extractor
from leafwise.settings import Settings


@pytest.fixture(scope="session")
def embedder(weights):
    return load_embedder(DEFAULT.backbone, Settings())


@pytest.fixture(scope="session")
def extractor(embedder):
    return Extractor(DEFAULT, embedder)
