"""Oversized, slow and waiting clients, against gunicorn. No worker runs, so photos stay queued.

A refusal here comes while the rest of the request is still unsent, so no clock is needed.
"""

import resource
import select
import signal
from contextlib import ExitStack, closing

import psycopg
import pytest

from leafwise.settings import Settings
from leafwise_api.http.long_polling import MAX_WAITING
from leafwise_api.http.pacing import MAX_RECEIVING
from leafwise_api.server import THREADS
from leafwise_db.access import keys
from leafwise_db.schema import migrate
from tests.support import leaves, raw_http
from tests.support.client import Client
from tests.support.raw_http import END, UPLOAD, RawRequest
from tests.support.servers import Redis, eventually
from tests.support.stack import Stack, log_lines, metric

MB = 1_000_000


@pytest.fixture(scope="module")
def stack(tmp_path_factory, postgres):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))
    settings = {"database_url": postgres.new_database(), "max_photo_mb": 2, "max_request_mb": 5}
    with (
        closing(Redis()) as redis,
        closing(Stack(tmp_path_factory.mktemp("api"), broker_url=redis.url, **settings)) as stack,
    ):
        stack.api()
        yield stack


def client(stack, role):
    with closing(migrate.open_state(Settings(**stack.settings))) as state, state.write() as tx:
        return Client(stack.origin, keys.create(tx, role)[1])


@pytest.fixture(scope="module")
def app(stack):
    return client(stack, "app")


@pytest.fixture(scope="module")
def monitor(stack):
    return client(stack, "monitor")


@pytest.fixture
def opened():
    with ExitStack() as exits:
        yield lambda request: exits.enter_context(closing(request))


def refusal(request):
    status, problem = request.reply()
    return status, problem["code"]


def answered(requests):
    poller = select.poll()
    for request in requests:
        poller.register(request.socket, select.POLLIN)
    ready = {descriptor for descriptor, _ in poller.poll(0)}
    return [request for request in requests if request.socket.fileno() in ready]


def test_a_declared_length_is_refused_before_any_body(app, opened):
    assert refusal(opened(raw_http.upload(app, 6 * MB))) == (413, "request_too_large")
    json_body = RawRequest(app, "POST", f"{UPLOAD}/any/refine", {"Content-Length": 2 * MB})
    assert refusal(opened(json_body)) == (413, "request_too_large")


def test_a_photo_is_refused_as_it_passes_its_limit(app, opened):
    photo = leaves.photo() + bytes(2 * MB + 200_000)
    assert refusal(opened(raw_http.upload(app, 4 * MB)).send(photo)) == (413, "photo_too_large")
    assert refusal(opened(raw_http.upload(app)).send_chunk(photo)) == (413, "photo_too_large")


def test_a_request_of_undeclared_length_is_refused_as_it_passes_its_limit(app, opened):
    request = opened(raw_http.upload(app))
    for _ in range(3):
        request.send_chunk(leaves.photo() + bytes(1_800_000) + b"\r\n" + raw_http.PART)
    assert refusal(request) == (413, "request_too_large")
    json_body = RawRequest(app, "POST", f"{UPLOAD}/any/refine", {"Transfer-Encoding": "chunked"})
    assert refusal(opened(json_body).send_chunk(b" " * 1_200_000)) == (413, "request_too_large")


def test_too_many_pixels_are_refused_from_the_start_of_the_upload(app, opened):
    start = raw_http.claiming_pixels(leaves.photo(), 20_000, 15_000) + bytes(150_000)
    assert refusal(opened(raw_http.upload(app, 2 * MB)).send(start)) == (413, "too_many_pixels")


@pytest.mark.parametrize("connection", ["keep-alive", "close"])
def test_a_refusal_reaches_a_client_that_reads_only_after_sending_everything(app, connection):
    headers = {"Connection": connection}
    app.send("identifications", bytes(30 * MB), headers=headers, expect=413)
    app.with_key("lw_unknown").send("identifications", bytes(30 * MB), headers=headers, expect=401)


def test_more_stalled_clients_than_threads_block_nobody(app, opened):
    photo = leaves.photo() + bytes(MB)
    steady = opened(raw_http.upload(app, raw_http.length_of(photo))).send(photo)
    stalled = []
    for _ in range(THREADS // 3 + 10):
        stalled += [
            opened(RawRequest(app)),
            opened(RawRequest(app)).send(b"POST /api/v1/ident"),
            opened(raw_http.upload(app, MB)),
        ]
    app.send("identifications", leaves.photo())
    assert steady.send(END).reply()[0] == 202
    eventually(lambda: len(answered(stalled)) >= len(stalled) - MAX_RECEIVING)
    assert refusal(answered(stalled[2::3])[0]) == (408, "request_timeout")


def test_waiting_pollers_hold_no_connection_and_starve_nothing(app, monitor, stack, opened):
    location = app.send("identifications", leaves.photo()).headers["Location"]
    pollers = [
        opened(RawRequest(app, "GET", f"{location}?wait=25")) for _ in range(MAX_WAITING + 5)
    ]
    eventually(lambda: len(answered(pollers)) >= 5)
    assert answered(pollers)[0].reply()[1]["status"] == "queued"
    assert metric(monitor, "leafwise_waiting_pollers") == MAX_WAITING
    with psycopg.connect(stack.settings["database_url"]) as connection:
        [(busy,)] = connection.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
            "AND backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()"
        )
    assert busy <= 2  # the one thread that watches for all, and the end of the last request
    app.send("identifications", leaves.photo())
    app.delete(location)
    assert pollers[0].reply()[0] == 404


def test_sigterm_finishes_uploads_answers_pollers_and_logs_only_json(app, monitor, stack, opened):
    """The last test here: it stops the API."""
    api, photo = stack.processes[0], leaves.photo() + bytes(MB)
    opened(RawRequest(app)).send(b"nonsense\r\n\r\n").socket.recv(1)
    opened(RawRequest(app))
    uploading = opened(raw_http.upload(app, raw_http.length_of(photo))).send(photo)
    location = app.send("identifications", leaves.photo()).headers["Location"]
    eventually(lambda: metric(monitor, "leafwise_waiting_pollers") == 0)
    poller = opened(RawRequest(app, "GET", f"{location}?wait=25"))
    eventually(lambda: metric(monitor, "leafwise_waiting_pollers") == 1)
    api.send_signal(signal.SIGTERM)
    assert poller.reply()[1]["status"] == "queued"
    assert uploading.send(END).reply()[0] == 202
    assert api.wait(90) == 0
    lines = log_lines(api)
    assert any(line["logger"] == "gunicorn.error" for line in lines)
    assert [line for line in lines if line["level"] == "error"] == []
