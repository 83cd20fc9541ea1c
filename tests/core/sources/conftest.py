import pytest

from leafwise.settings import Settings
from leafwise.sources.downloads import Downloader
from leafwise.sources.inaturalist.client import INaturalist
from tests.support.inaturalist import FakeINaturalist


class NotedPace:
    """Never waits, and keeps what it is told."""

    def __init__(self):
        self.requests, self.sizes, self.waits = [], [], []

    def __call__(self, host, *, requests=0, size=0, retry_after=0):
        for kept, value in (
            (self.requests, requests),
            (self.sizes, size),
            (self.waits, retry_after),
        ):
            if value:
                kept.append(value)


@pytest.fixture
def fake():
    with FakeINaturalist() as server:
        yield server


@pytest.fixture
def pace():
    return NotedPace()


@pytest.fixture
def api(fake, pace):
    return INaturalist(Settings(**fake.settings), pace)


@pytest.fixture
def downloader(fake, pace):
    return Downloader(Settings(**fake.settings), pace)
