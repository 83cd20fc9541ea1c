import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from leafwise.errors import UnavailableError
from leafwise.models.catalogue import SMALL
from leafwise.models.networks import loading
from leafwise.models.networks.weights import checked_file
from leafwise.settings import Settings
from tests.support.hub import point_hub_at, serving_hub

WEIGHTS = SMALL.backbone.weights
FILE = WEIGHTS.file
load_embedder = partial(loading.load_embedder, SMALL.backbone)


def model_folder(settings):
    return settings.cache / WEIGHTS.name


@pytest.fixture
def hub(monkeypatch):
    with serving_hub(monkeypatch) as server:
        yield server


@pytest.fixture
def content(weights):
    return checked_file(WEIGHTS, Settings(), download=True).read_bytes()


@pytest.fixture
def fresh(tmp_path):
    return Settings(cache=tmp_path / "cache", weights=None)


def refusal(settings, **options):
    with pytest.raises(UnavailableError) as raised:
        load_embedder(settings, **options)
    assert raised.value.code == "weights_missing"
    return str(raised.value)


def test_starting_together_downloads_once_and_a_damaged_graph_is_rebuilt(content, hub, fresh):
    hub.content = content
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(load_embedder, [fresh] * 3))

    (graph,) = model_folder(fresh).rglob("packed.weights")
    size = graph.stat().st_size
    graph.write_bytes(graph.read_bytes()[: size // 2])
    load_embedder(fresh, download=False)
    assert (hub.downloads, graph.stat().st_size) == (1, size)


def test_a_download_says_its_size_and_progress_and_goes_on_where_it_was_cut(
    content, hub, fresh, caplog
):
    hub.content = content
    model_folder(fresh).mkdir(parents=True)
    (model_folder(fresh) / f"{FILE}.partial").write_bytes(content[:50_000_000])

    assert checked_file(WEIGHTS, fresh, download=True).read_bytes() == content
    assert hub.sent == len(content) - 50_000_000
    assert "facebook/dinov2-small" in caplog.messages[0] and "38 MB" in caplog.messages[0]
    assert "100%" in caplog.messages[-1] and len(caplog.messages) > 3


def test_a_download_with_the_wrong_checksum_is_not_kept(hub, fresh):
    assert "wrong checksum" in refusal(fresh)
    assert not (model_folder(fresh) / FILE).exists()


def test_a_refusal_by_the_hub_is_named(hub, fresh):
    hub.status = 403
    assert "403" in refusal(fresh)


def test_offline_it_says_how_to_supply_the_weights(monkeypatch, fresh):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        point_hub_at(monkeypatch, closed.getsockname()[1])
        assert "LEAFWISE_WEIGHTS" in refusal(fresh)


def test_without_leave_to_download_the_hub_is_not_asked(hub, fresh):
    assert "not been downloaded" in refusal(fresh, download=False)
    assert hub.requests == 0


def test_a_named_folder_is_the_only_source(hub, tmp_path):
    settings = Settings(cache=tmp_path / "cache", weights=tmp_path)
    assert f"holds no {WEIGHTS.name}/{FILE}" in refusal(settings)
    (tmp_path / FILE).write_bytes(b"version https://git-lfs.github.com/spec/v1")
    assert "wrong checksum" in refusal(settings)
    assert hub.requests == 0


def test_a_named_folder_works_where_no_cache_can_be_written(content, hub, tmp_path, caplog):
    (tmp_path / FILE).write_bytes(content)
    (tmp_path / "file").touch()
    load_embedder(Settings(cache=tmp_path / "file" / "cache", weights=tmp_path))
    assert "Cannot keep" in caplog.text
    assert hub.requests == 0
