import pytest

import loopglass as lg


@pytest.fixture
def loop():
    """A browser loop on the virtual clock."""
    with lg.Loop("browser", "virtual", trace=True) as loop:
        yield loop


@pytest.fixture
def add(loop):
    """add(tag, parent=body) appends a new element."""

    def add(tag="div", parent=None):
        return (parent or loop.document.body).append_child(loop.document.create_element(tag))

    return add
