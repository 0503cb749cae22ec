import ssl

import loopglass as lg
import pytest
import trustme

REAL_BACKENDS = ["io_uring", "epoll", "poll"]


def open_loop(backend, host="node"):
    clock = "virtual" if backend == "simulated" else "real"
    try:
        loop = lg.Loop(host, clock, backend=backend)
    except OSError as error:
        pytest.skip(str(error))
    assert loop.backend == backend
    return loop


@pytest.fixture(params=[*REAL_BACKENDS, "simulated"])
def loop(request):
    with open_loop(request.param) as loop:
        yield loop


@pytest.fixture(params=REAL_BACKENDS)
def real_loop(request):
    with open_loop(request.param) as loop:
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
