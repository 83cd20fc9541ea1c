import socket
import threading
import time
from contextlib import suppress

import pytest

from leafwise_api.http import pacing


@pytest.fixture
def ends(monkeypatch):
    monkeypatch.setattr(pacing, "GRACE_SECONDS", 0.2)
    server, client = socket.socketpair()
    with pacing.PacedSocket(server, pacing.Receivers()) as paced, client:
        yield paced, client


def test_a_burst_buys_no_longer_stall(ends):
    paced, client = ends
    client.sendall(bytes(100_000))
    with pytest.raises(ConnectionResetError):
        while paced.recv(1 << 16):
            pass
    assert paced.received == 100_000


def test_a_trickle_that_never_stalls_is_cut_off_too(ends):
    paced, client = ends

    def trickle():
        with suppress(OSError):
            for _ in range(500):
                client.send(b".")
                time.sleep(0.02)
            client.shutdown(socket.SHUT_WR)

    sender = threading.Thread(target=trickle)
    sender.start()
    with pytest.raises(ConnectionResetError):
        while paced.recv(1):
            pass
    paced.close()
    sender.join()
