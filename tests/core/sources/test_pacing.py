import pytest

from leafwise.errors import BusyError
from leafwise.sources import LocalPace
from leafwise.sources.pacing import BYTES_PER_HOUR, HOUR, REQUESTS_PER_DAY


@pytest.fixture
def slept():
    return []


@pytest.fixture
def local(slept):
    return LocalPace(clock=lambda: sum(slept), sleep=slept.append)


def test_requests_are_a_second_apart_and_downloads_are_not(local, slept):
    for _ in range(3):
        local("api", requests=1)
        local("photos")
    assert slept == [1, 1]


def test_retry_after_holds_up_that_host_alone(local, slept):
    local("api", retry_after=30)
    local("photos")
    assert slept == []
    local("api", requests=1)
    assert slept == [30]


def test_a_spent_hour_says_when_to_come_back(local, slept):
    local("photos", size=BYTES_PER_HOUR)
    with pytest.raises(BusyError, match="60 min") as raised:
        local("photos")
    assert raised.value.retry_after == HOUR
    slept.append(HOUR - 5)
    local("photos")
    assert sum(slept) == HOUR


def test_a_day_of_requests_ends_before_the_limit(local):
    with pytest.raises(BusyError):
        for _ in range(REQUESTS_PER_DAY):
            local("api", requests=1)
