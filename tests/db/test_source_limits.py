from contextlib import closing
from datetime import timedelta

import pytest

from leafwise.errors import BusyError
from leafwise.settings import Settings
from leafwise.sources import pacing
from leafwise_db.jobs import source_limits
from leafwise_db.jobs.source_limits import SharedPace
from leafwise_db.schema import migrate
from leafwise_db.schema.columns import now

API, PHOTOS, OTHER = "api.test", "static.inaturalist.org", "photos.test"


@pytest.fixture
def slept(monkeypatch):
    """The only way in which time passes."""
    start, spans = now(), []
    monkeypatch.setattr(source_limits, "now", lambda: start + timedelta(seconds=sum(spans)))
    return spans


@pytest.fixture
def paces(tmp_path, database_url, slept):
    """As two workers have them."""
    settings = Settings(home=tmp_path, database_url=database_url, inaturalist_url=f"http://{API}")
    with closing(migrate.open_state(settings)) as one, closing(migrate.open_state(settings)) as two:
        yield SharedPace(one, slept.append), SharedPace(two, slept.append)


def test_requests_of_all_workers_are_a_second_apart_and_downloads_are_not(paces, slept):
    for pace in (*paces, paces[0]):
        pace(API, requests=1)
        pace(PHOTOS)
    assert slept == [1, 1]


def test_retry_after_holds_up_every_worker_at_that_host_alone(paces, slept):
    one, two = paces
    one(API, retry_after=30)
    two(API, retry_after=2)
    two(PHOTOS)
    assert slept == []
    two(API, requests=1)
    assert slept == [30]


def test_no_hour_has_more_bytes_than_the_limit(paces, slept):
    one, two = paces
    size, taken = pacing.BYTES_PER_HOUR // 40, 0
    while sum(slept) < pacing.HOUR:
        one(PHOTOS, size=size)
        taken += size
        two(PHOTOS)
    assert 0.8 < taken / pacing.BYTES_PER_HOUR < 1


def test_a_long_wait_says_when_to_come_back_and_spares_other_hosts(paces, slept):
    one, two = paces
    one(PHOTOS, size=pacing.BYTES_PER_HOUR)
    two(OTHER)
    with pytest.raises(BusyError) as raised:
        two(PHOTOS)
    slept.append(raised.value.retry_after)
    two(PHOTOS)
    assert len(slept) == 1


def test_no_day_has_more_requests_than_the_limit(paces, slept, monkeypatch):
    monkeypatch.setattr(pacing, "REQUESTS_PER_DAY", 30)
    monkeypatch.setattr(pacing, "LONGEST_WAIT_SECONDS", pacing.DAY)
    made = 0
    while sum(slept) < pacing.DAY:
        paces[made % 2](API, requests=1)
        made += 1
    assert 24 < made <= 30
