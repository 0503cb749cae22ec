"""Files, servers and sockets live as Node's do. `python -m tests.js.lifecycles` tries more."""

import pytest

from . import lifecycles


@pytest.mark.node
@pytest.mark.parametrize("kind", lifecycles.KINDS)
def test_random_programs(kind):
    assert list(lifecycles.differences(kind, range(6))) == []


@pytest.mark.node
def test_a_stream_opens_a_folder_and_then_fails_to_read_it():
    assert "createReadStream('/etc'," in lifecycles.program("files", 31)
    assert list(lifecycles.differences("files", [31])) == []
