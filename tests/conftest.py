import os

import pytest

from tests.support import needs


@pytest.fixture(scope="session", autouse=True)
def _no_operator_settings(tmp_path_factory):
    """Keep tests away from the developer's own install. The cache is shared: it holds weights."""
    kept = {"LEAFWISE_CACHE", "LEAFWISE_WEIGHTS"}
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("LEAFWISE_") and "_TEST_" not in name and name not in kept:
                patch.delenv(name)
        patch.setenv("LEAFWISE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    return needs.data_folder()
