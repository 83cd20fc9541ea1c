from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.browser.site import LAN_HOST, Site, stock
from tests.browser.visitors import PATIENCE_MS, Admin, Phone
from tests.support.browser import chromium


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium(f"--host-resolver-rules=MAP {LAN_HOST} 127.0.0.1", "--no-proxy-server") as it:
        yield it


@pytest.fixture(scope="package")
def shared_site(tmp_path_factory, weights):
    with closing(Site(tmp_path_factory.mktemp("site"))) as site:
        stock(site)
        yield site


@pytest.fixture
def site(shared_site):
    """All tests share its library, so each changes only leaves that it has added."""
    yield shared_site
    shared_site.meddle = None


@pytest.fixture
def visit(browser, site):
    """Makes a visitor with a browser profile of their own. Any fault in their pages fails."""
    visitors = []

    def make(kind, **options):
        # Nobody looks at these pixels, and drawing them is much of the cost.
        visitors.append(kind(browser, site, device_scale_factor=0.25, **options))
        return visitors[-1]

    yield make
    for visitor in visitors:
        visitor.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture
def phone(visit):
    return visit(Phone).open()


@pytest.fixture
def admin(visit):
    return visit(Admin).open()
