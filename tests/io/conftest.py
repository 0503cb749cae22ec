import pytest

from tests.io.backends import EVERY, REAL, new_loop


@pytest.fixture(params=EVERY)
def loop(request, tmp_path, monkeypatch):
    """A loop on each back end, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    with new_loop(request.param) as loop:
        yield loop


@pytest.fixture(params=REAL)
def real_loop(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with new_loop(request.param) as loop:
        yield loop


@pytest.fixture(params=["io_uring", "epoll", "poll"])
def backend(request):
    """The name of each real back end, for tests that need a process of their own."""
    new_loop(request.param).close()
    return request.param
