import os

import psutil
import pytest

from leafwise.computing.parallel import map_in_processes
from leafwise.errors import InputError, UnavailableError


def test_short_work_stays_here_and_reports_progress():
    seen = []
    results = map_in_processes(
        lambda item: (item, os.getpid()), range(5), progress=lambda *step: seen.append(step)
    )
    assert list(results) == [(item, os.getpid()) for item in range(5)]
    assert seen == [(done, 5) for done in range(6)]


def test_long_work_moves_to_processes_of_one_thread_and_keeps_its_order(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    results = map_in_processes(
        lambda item: (item, os.getpid(), os.environ["OMP_NUM_THREADS"]), range(300), processes=2
    )
    items, pids, threads = zip(*results, strict=True)
    assert items == tuple(range(300))
    assert threads[-1] == "1"
    assert not any(psutil.pid_exists(pid) for pid in set(pids) - {os.getpid()})


def test_an_error_reaches_the_caller_with_its_code():
    def refuse(item):
        if item == 9:
            raise InputError("Not nine.", "nine")

    with pytest.raises(InputError, match="Not nine") as caught:
        list(map_in_processes(refuse, range(64), processes=2))
    assert caught.value.code == "nine"


def test_a_dead_process_is_an_error_and_not_a_hang():
    here = os.getpid()
    with pytest.raises(UnavailableError, match="died"):
        list(map_in_processes(lambda _: os.getpid() == here or os._exit(1), range(64), processes=2))
