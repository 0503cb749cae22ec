import errno
import http.client
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing

import pytest

import loopglass as lg
from tests.workers.helpers import is_running

SERVER = """
import os, sys
import loopglass as lg

def main(loop):
    async def handle(request, response):
        if request.path == "/crash":
            loop.set_timeout(lambda: 1 / 0)
        elif request.path != "/":
            print("started")
            if request.path == "/block":
                loop.block(100)
            await loop.sleep(10**7 if request.path == "/never" else 100)
        response.end(str(os.getpid()))

    loop.set_interval(lambda: None, 1000)
    print(os.getpid(), loop.http.listen(handle).port)

lg.cluster(main, workers=3, grace=float(sys.argv[1]))
print("returned")
"""


class Running:
    def __init__(self, process):
        self.process = process
        ready = [process.stdout.readline().split() for _ in range(3)]
        self.pids = {int(pid) for pid, _ in ready}
        (self.port,) = {int(port) for _, port in ready}

    def ask(self, path="/"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request("GET", path)
        return connection

    def pid(self, path="/"):
        with closing(self.ask(path)) as connection:
            return int(connection.getresponse().read())

    def end(self):
        output, errors = self.process.communicate(timeout=60)
        assert output.endswith("returned\n")
        assert self.process.returncode == 0
        assert not any(map(is_running, self.pids))
        return errors


@pytest.fixture
def start():
    started = []

    def start(grace=600_000):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", SERVER, str(grace)]
        started.append(subprocess.Popen(command, start_new_session=True, **pipes))
        return Running(started[-1])

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux spreads connections")
def test_it_spreads_connections_and_outlives_its_workers(start):
    cluster = start()
    assert {cluster.pid() for _ in range(90)} == cluster.pids

    os.kill(killed := min(cluster.pids), signal.SIGKILL)
    assert f"worker {killed} was killed" in cluster.process.stderr.readline()
    crashed = cluster.pid("/crash")
    report = []
    while "left" not in "".join(report):
        report.append(cluster.process.stderr.readline())
    assert report[-2:] == [
        "ZeroDivisionError: division by zero\n",
        f"loopglass: worker {crashed} exited with code 1; 1 left\n",
    ]
    assert {cluster.pid() for _ in range(20)} == cluster.pids - {killed, crashed}
    cluster.process.terminate()
    assert cluster.end() == ""


@pytest.mark.parametrize(("number", "path"), [(signal.SIGINT, "/slow"), (signal.SIGTERM, "/block")])
def test_a_signal_finishes_the_requests_in_flight(start, number, path):
    cluster = start()
    idle = cluster.ask()
    idle.getresponse().read()
    asked = [cluster.ask(path) for _ in range(9)]
    cluster.process.stdout.readline()
    os.killpg(cluster.process.pid, number)
    assert {int(connection.getresponse().read()) for connection in asked} <= cluster.pids
    assert cluster.end() == ""
    for connection in idle, *asked:
        connection.close()


def test_a_request_that_never_ends_is_cut_short(start):
    cluster = start(grace=200)
    with closing(cluster.ask("/never")):
        cluster.process.stdout.readline()
        cluster.process.terminate()
        assert "was cut short" in cluster.end()


def test_a_port_in_use_is_an_error_even_if_it_could_be_shared():
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(OSError, match=str(port)) as caught:
            lg.cluster(lambda loop: loop.net.listen(print, port=port), workers=2)
    assert caught.value.errno == errno.EADDRINUSE


def test_it_returns_when_its_workers_have_ended(capsys):
    def main(loop):
        with loop.net.listen(print) as first, loop.net.listen(print) as second:
            print(first.port, second.port)

    handler = signal.getsignal(signal.SIGINT)
    lg.cluster(main, workers=2)
    one, other = capsys.readouterr().out.splitlines()
    assert one == other
    assert len(set(one.split())) == 2
    assert signal.getsignal(signal.SIGINT) is handler
    with pytest.raises(ValueError, match="workers"):
        lg.cluster(main, workers=0)


def test_a_worker_may_pass_both_a_socket_and_reuse_port(capsys):
    def main(loop):
        with socket.create_server(("127.0.0.1", 0)) as own:
            server = loop.net.listen(print, fd=own, reuse_port=True)
            print(server.close().port == own.getsockname()[1])

    lg.cluster(main, workers=1)
    assert capsys.readouterr().out == "True\n"


def listen(loop):
    loop.http.listen(lambda request, response: response.end(str(os.getpid())))


def test_a_clients_error_stops_the_cluster_and_is_raised():
    pids = []

    async def client(loop, port):
        pids.append(int(await (await loop.fetch(f"http://127.0.0.1:{port}")).text()))
        raise KeyError("the client's")

    with pytest.raises(KeyError, match="the client's"):
        lg.cluster(listen, workers=1, client=client)
    assert not is_running(*pids)


def test_a_client_with_no_server_is_an_error():
    with pytest.raises(RuntimeError, match="the client never started"):
        lg.cluster(lambda loop: None, workers=1, client=print)
