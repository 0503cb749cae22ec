import pytest

from tests.site.browsers import BROWSERS, launch
from tests.site.playground import Playground
from tests.site.serving import serving


@pytest.fixture(scope="session")
def server():
    with serving() as server:
        yield server


@pytest.fixture(scope="session", params=BROWSERS)
def driver(request, server):
    with launch(request.param, server) as driver:
        yield driver


@pytest.fixture
def page(driver, server):
    """Starting Python takes seconds, so tests share a page while it stays open."""
    page = Playground(driver, server)
    return page if driver.current_url.split("#")[0] == server.url else page.load()


@pytest.fixture
def first_visit(driver):
    """The page on another port, and so with nothing cached or stored. It isn't loaded yet."""
    with serving() as server:
        yield Playground(driver, server)
