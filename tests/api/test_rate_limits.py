"""Rate limits, the bounded queue and proxy headers. Limits are by the day, so no window ends."""

import signal

import pytest

from leafwise.errors import InputError
from leafwise.settings import Settings
from leafwise_api.http import rate_limits
from leafwise_api.http.rate_limits import RateLimits
from tests.support import leaves
from tests.support.stack import metric


@pytest.fixture
def database_url():
    return None


def send(client, forwarded_for=None, **headers):
    if forwarded_for:
        headers["X-Forwarded-For"] = forwarded_for
    return client.send("identifications", leaves.photo(), headers=headers, expect=None)


def statuses(client, *addresses):
    return [send(client, address).status_code for address in addresses]


def test_a_key_past_its_limit_is_told_when_to_come_back_and_others_go_on(make_local):
    admin = make_local(key_rate_limit="3/day").admin
    app, other = admin.new_key("app"), admin.new_key("app")
    for _ in range(3):
        app.get("species")
    refused = app.get("species", expect=429)
    assert refused.json()["code"] == "rate_limited"
    assert 80_000 < int(refused.headers["Retry-After"]) <= 86_400
    other.get("species")


def test_a_client_past_its_limit_can_poll_and_uses_up_nothing_of_the_key(make_local):
    admin = make_local(client_rate_limit="2/day", key_rate_limit="5/day").admin
    greedy = admin.new_key("app", "greedy")
    first = send(greedy)
    assert statuses(greedy, *[None] * 6) == [202, *[429] * 5]
    greedy.get(first.headers["Location"])
    assert statuses(greedy.with_key(greedy.key, "modest"), None, None) == [202, 202]


def test_made_up_client_ids_do_not_lift_the_limit_of_an_address(make_local):
    app = make_local(client_rate_limit="1/day", trusted_proxies=1).admin.new_key("app")
    sent = [send(app.with_key(app.key, f"id-{n}"), "192.0.2.1").status_code for n in range(11)]
    assert sent == [*[202] * 10, 429]
    assert send(app.with_key(app.key, "elsewhere"), "192.0.2.2").status_code == 202


def test_proxy_headers_are_ignored_unless_a_proxy_is_trusted(make_local):
    app = make_local(client_rate_limit="1/day").admin.new_key("app")
    assert statuses(app, "192.0.2.1", "192.0.2.2") == [202, 429]


def test_only_the_trusted_proxys_own_entry_names_the_client(make_local):
    app = make_local(client_rate_limit="1/day", trusted_proxies=1).admin.new_key("app")
    assert statuses(app, "192.0.2.1", "192.0.2.2", "192.0.2.3, 192.0.2.1") == [202, 202, 429]
    assert statuses(app, "2001:db8::1", "2001:db8::2", "2001:db8:1::1") == [202, 429, 202]


@pytest.mark.parametrize(("proxies", "origin"), [(0, "http://localhost/"), (1, "https://a.test/")])
def test_links_follow_the_proxys_scheme_and_host_only_if_it_is_trusted(
    make_local, tmp_path, proxies, origin
):
    admin = make_local(trusted_proxies=proxies, weights=tmp_path).admin
    admin.import_set(leaves.files(seeds=[0]))
    path = f"identifications/{admin.identify(leaves.photo())['id']}"
    forwarded = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "a.test"}
    assert admin.request("GET", path, 200, forwarded).json()["photos"][0]["url"].startswith(origin)


def test_api_processes_count_together_in_redis_and_alone_without_it(
    make_local, redis_server, tmp_path, monkeypatch
):
    settings = {"home": tmp_path, "broker_url": redis_server.url, "key_rate_limit": "2/day"}
    with monkeypatch.context() as patch:
        # These two wait for Redis, so that a slow reply is not taken for an outage.
        patch.setattr(rate_limits, "REDIS_TIMEOUT", 30)
        first = make_local(**settings).admin
        second = make_local(**settings).admin.with_key(first.key)
    together = statuses(first, None) + statuses(second, None) + statuses(first, None)
    assert together == [202, 202, 429]
    assert metric(first, "leafwise_rate_limit_fallbacks_total") == 0

    redis_server.process.send_signal(signal.SIGSTOP)
    third = make_local(**settings).admin.with_key(first.key)
    assert statuses(third, None, None, None) == [202, 202, 429]
    assert metric(third, "leafwise_rate_limit_fallbacks_total") == 3


def test_a_full_queue_refuses_new_photos_but_not_a_repeat(make_local):
    local = make_local(max_queued=2)
    first = send(local.admin, **{"Idempotency-Key": "first"})
    send(local.admin)
    refused = send(local.admin)
    assert (refused.status_code, refused.json()["code"]) == (429, "queue_full")
    assert int(refused.headers["Retry-After"]) > 0
    assert len(local.stored("uploads")) == 2
    assert send(local.admin, **{"Idempotency-Key": "first"}).json()["id"] == first.json()["id"]
    local.work()
    assert send(local.admin).status_code == 202


def test_a_limit_that_cannot_be_read_names_its_setting():
    with pytest.raises(InputError, match="LEAFWISE_KEY_RATE_LIMIT"):
        RateLimits(Settings(key_rate_limit="plenty"))
