import ssl

import pytest
import trustme

from tests.io.backends import new_loop

REAL = ["io_uring", "tiny-ring", "no-buffer-ring", "epoll", "poll"]


@pytest.fixture(params=[*REAL, "simulated"])
def loop(request):
    with new_loop(request.param) as loop:
        yield loop


@pytest.fixture(params=REAL)
def real_loop(request):
    with new_loop(request.param) as loop:
        yield loop


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def server_context(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.fixture(scope="session")
def client_context(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(context)
    return context
