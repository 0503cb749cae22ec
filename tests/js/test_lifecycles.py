"""Files, servers and sockets live as Node's do. `python -m tests.js.lifecycles` tries more."""

import pytest

from . import lifecycles


@pytest.mark.node
@pytest.mark.parametrize("kind", lifecycles.KINDS)
def test_random_programs(kind):
    assert list(lifecycles.differences(kind, range(6))) == []
