import pytest

from leafwise.models.catalogue import SMALL
from leafwise.models.describer import Describer
from leafwise.models.networks.loading import load_embedder
from leafwise.settings import Settings


@pytest.fixture(scope="session")
def embedder(weights):
    return load_embedder(SMALL.backbone, Settings())


@pytest.fixture(scope="session")
def describer(embedder):
    return Describer(SMALL, embedder)
