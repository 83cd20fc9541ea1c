import os
from contextlib import ExitStack, closing

import pytest

from leafwise.errors import UnavailableError
from leafwise.models.catalogue import DEFAULT, SMALL
from leafwise.models.describer import load_describer
from leafwise.settings import Settings
from tests.support import leaves, needs
from tests.support.servers import Postgres, Redis
from tests.support.stack import Stack


@pytest.fixture(scope="session", autouse=True)
def _no_operator_settings(tmp_path_factory):
    """Keep tests away from the developer's own install. The cache is shared: it holds weights."""
    kept = {"LEAFWISE_CACHE", "LEAFWISE_WEIGHTS"}
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("LEAFWISE_") and "_TEST_" not in name and name not in kept:
                patch.delenv(name)
        patch.setenv("LEAFWISE_HOME", str(tmp_path_factory.mktemp("home")))
        # The smallest model, also for the processes that tests start. Tests of names ask for more.
        patch.setenv("LEAFWISE_MODEL", "dinov2-small")
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    return needs.data_folder()


def _require_weights(model):
    try:
        load_describer(model, Settings())
    except UnavailableError as error:
        needs.missing(str(error))


@pytest.fixture(scope="session")
def weights():
    """Makes sure that the weights of the suite's small model are in the cache."""
    _require_weights(SMALL)


@pytest.fixture(scope="session")
def standard():
    """The id of the default model, whose weights are then in the cache."""
    _require_weights(DEFAULT)
    return DEFAULT.id


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def redis_server():
    with closing(Redis()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    if request.param == "sqlite":
        return None
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def make_local(tmp_path_factory, database_url):
    """Makes an in-process service with an empty library; takes settings."""
    from tests.support.local import Local

    with ExitStack() as exits:

        def make(**settings):
            home = tmp_path_factory.mktemp("install")
            defaults = {"home": home, "database_url": database_url, "starter": False}
            return exits.enter_context(closing(Local(Settings(**defaults | settings))))

        yield make


@pytest.fixture
def local(make_local):
    return make_local()


@pytest.fixture
def stocked(weights, local):
    """A service whose library has three drawn species."""
    local.admin.import_set(leaves.files(), credit="Drawn by Leafwise", licence="CC0")
    return local


@pytest.fixture
def make_stack(tmp_path_factory):
    """Makes a service of real processes; takes settings."""
    with ExitStack() as exits:
        yield lambda **settings: exits.enter_context(
            closing(Stack(tmp_path_factory.mktemp("stack"), **settings))
        )
