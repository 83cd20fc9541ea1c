"""`leafwise serve` through kills and restarts."""

import os
import signal

import psutil

from tests.support import leaves
from tests.support.client import names
from tests.support.rigged import Trap
from tests.support.servers import eventually


def gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def test_the_embedded_service_loses_nothing_to_kills_and_drains_on_sigterm(make_stack, tmp_path):
    stack = make_stack(starter=False, weights=tmp_path, lease_seconds=2)
    service = stack.serve(rigged=True)
    admin = stack.client()
    admin.import_set(leaves.files())
    expected = names(admin.identify(leaves.photo()))
    sent = []

    def in_mid_job():
        trap = Trap(stack.folder)
        sent.extend(admin.send("identifications", leaves.photo()) for _ in range(3))
        eventually(trap.caught)
        return trap

    def all_are_answered():
        return all(names(admin.follow(reply)) == expected for reply in sent)

    # A worker process alone.
    trap = in_mid_job()
    os.kill(trap.caught(), signal.SIGKILL)
    trap.release()
    assert all_are_answered()

    # Every process at once.
    trap = in_mid_job()
    children = psutil.Process(service.pid).children(recursive=True)
    stack.kill(service)
    trap.release()
    eventually(lambda: gone(children))
    service = stack.serve(rigged=True)
    assert all_are_answered()

    # The main process alone: the others must go too, and the port be free for the next start.
    trap = in_mid_job()
    children = psutil.Process(service.pid).children(recursive=True)
    service.kill()
    trap.release()
    eventually(lambda: gone(children))
    service = stack.serve(rigged=True)
    assert all_are_answered()

    trap = in_mid_job()
    children = psutil.Process(service.pid).children(recursive=True)
    answered = service.log.read_text().count("Ran identify")
    api = [child for child in children if child.children()]
    service.send_signal(signal.SIGTERM)
    eventually(lambda: gone(api))
    assert service.poll() is None
    trap.release()
    assert service.wait(90) == 0
    assert service.log.read_text().count("Ran identify") > answered
    eventually(lambda: gone(children))
