"""No key, address or client takes the workers, the queue or the long polls from the rest."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count, takewhile

import pytest
from sqlalchemy import select

from leafwise_api.http import long_polling
from leafwise_db.jobs import leases, queues
from leafwise_db.schema.tables import Job
from leafwise_worker.runtime import runner
from tests.support import leaves, world
from tests.support.servers import eventually

PHOTO = leaves.photo(size=64)
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def client_at(app, address, client_id=None):
    client = app.with_key(app.key, client_id)
    client.headers["X-Forwarded-For"] = f"192.0.2.{address}"
    return client


def send(client, photos=1):
    """The job's id, or None if the queue is full."""
    reply = client.send("identifications", *[PHOTO] * photos, expect=None)
    assert reply.status_code == 202 or reply.json()["code"] == "queue_full"
    return reply.json().get("id")


def line(local):
    claims = iter(lambda: leases.claim(local.state, queues.PHOTOS), None)
    return [lease.job.id for lease in claims]


def test_clients_take_turns_by_photos_even_if_one_sends_all_at_once(local):
    app = local.admin.new_key("app")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, [client_at(app, 1, "greedy")] * 4, [5] * 4))
    polite = [send(client_at(app, 1, "polite")) for _ in range(9)]
    assert "".join("p" if job in polite else "G" for job in line(local)) == "GppppGpppppGG"


@sqlite_only
def test_made_up_clients_and_many_addresses_win_no_turns(make_local):
    local = make_local(trusted_proxies=1)
    app = local.admin.new_key("app")
    for number in range(12):
        send(client_at(app, 1, f"made up {number}"))
    elsewhere = send(client_at(app, 2, "polite"))
    assert line(local).index(elsewhere) <= 3

    local = make_local(trusted_proxies=1, home=local.state.settings.home / "second")
    app = local.admin.new_key("app")
    for address in range(12):
        send(client_at(app, address))
    of_another_key = send(local.admin)
    assert line(local).index(of_another_key) <= 3


@sqlite_only
def test_whoever_fills_the_queue_leaves_room_for_the_next_and_it_stays_bounded(make_local):
    local = make_local(max_queued=10, trusted_proxies=1)
    app = local.admin.new_key("app")

    def fill(client_of):
        return len(list(takewhile(bool, (send(client_of(n), 5) for n in count()))))

    assert fill(lambda _: client_at(app, 1, "greedy")) == 2  # photos count, not requests
    assert fill(lambda n: client_at(app, 1, f"made up {n}")) == 2
    assert fill(lambda n: client_at(app, 2 + n)) == 1
    assert fill(lambda _: local.admin.new_key("contributor")) == 1
    assert fill(lambda _: local.admin) == 1


@sqlite_only
def test_nothing_of_an_address_is_kept_once_its_job_has_ended(make_local, tmp_path):
    local = make_local(weights=tmp_path)
    send(local.admin)
    local.work()  # fails, as there is no library yet
    local.admin.import_set(leaves.files(seeds=[0]))
    send(local.admin)
    local.work()
    with local.state.read() as tx:
        ended = tx.execute(select(Job.state, Job.origin).filter_by(kind="identify"))
        assert set(ended) == {("failed", None), ("done", None)}


def test_a_client_that_holds_every_long_poll_shuts_out_only_itself(tmp_path):
    with world.outline_service(tmp_path) as local, ThreadPoolExecutor(5) as pool:
        room = world.limit_long_polls(local, 4)
        greedy = local.admin.new_key("app", "greedy")
        job = send(greedy)
        for _ in range(4):
            pool.submit(greedy.get, f"identifications/{job}", wait=long_polling.MAX_WAIT_SECONDS)
        eventually(lambda: len(room) == 4)

        def identify(client):
            return client.post("/v2/identify/all", files={"images": world.LEAF}).status_code

        assert identify(greedy) == 503
        polite = pool.submit(identify, greedy.with_key(greedy.key, "polite"))
        eventually(lambda: len(room) == 5, 20)
        local.work()
        assert polite.result() == 200


def test_a_single_photo_is_answered_between_anothers_five(tmp_path):
    with world.outline_service(tmp_path) as local:
        greedy = local.admin.new_key("app", "greedy")
        send(greedy, 5)
        five = leases.claim(local.state, queues.PHOTOS)
        single = send(greedy.with_key(greedy.key, "polite"))
        assert runner.run(local.context, five)
        with local.state.read() as tx:
            done = select(Job.id).filter_by(kind="identify", state="done").order_by(Job.finished_at)
            assert tx.scalars(done).all() == [single, five.job.id]
