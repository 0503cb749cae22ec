"""JavaScript and the process: signals, bytes, refusals and feature tests."""

import os
import signal
import subprocess
import sys

import pytest

import loopglass as lg
from loopglass import js


def start(tmp_path, source, **options):
    (tmp_path / "a.js").write_text(source, encoding="utf-8")
    script = "import loopglass as lg; lg.run(lg.js.load('a.js'))"
    return subprocess.Popen(
        [sys.executable, "-u", "-c", script], cwd=tmp_path, stdout=subprocess.PIPE, **options
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_the_real_clock_has_signals_the_environment_and_any_bytes(tmp_path):
    source = """
    const timer = setTimeout(() => {}, 60_000);
    process.once("SIGINT", (name, number) => console.log(name, number));
    process.on("SIGTERM", () => { clearTimeout(timer); process.stdout.write(Buffer.of(255, 0)) });
    console.log(process.env.GREETING);
    """
    with start(tmp_path, source, env=os.environ | {"GREETING": "hello"}) as child:
        assert child.stdout.readline() == b"hello\n"
        child.send_signal(signal.SIGINT)
        assert child.stdout.readline() == b"SIGINT 2\n"
        child.send_signal(signal.SIGTERM)
        assert (child.stdout.read(), child.wait()) == (b"\xff\0", 0)


def test_a_run_gives_signals_back():
    earlier = signal.getsignal(signal.SIGINT)
    lg.run(js.program("process.on('SIGINT', () => {})"))
    assert signal.getsignal(signal.SIGINT) is earlier


def test_feature_tests_see_what_is_lacking():
    source = """console.log(typeof performance.eventLoopUtilization, typeof WebSocket,
      "WebAssembly" in globalThis, require("fs").watch, process.env.PATH)"""
    assert lg.simulate(js.program(source)).output == [
        "undefined undefined false undefined undefined"
    ]


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("require('fs').writeFile('a', '', { mode: 0o600 }, Object)", "'mode'"),
        ("require('fs').writeFile('a', '', { flag: 'as' }, Object)", "'as'"),
        ("require('fs').stat('a', { bigint: true }, Object)", "'bigint'"),
        ("require('fs').createWriteStream('a', { start: 3 })", "'start'"),
        ("require('net').connect({ port: 1, localPort: 2 })", "'localPort'"),
        ("require('net').createServer().listen('/tmp/socket')", "with a path"),
        ("require('http').createServer({ requestTimeout: 1 })", "'requestTimeout'"),
        ("require('util').inspect({}, { showProxy: true })", "'showProxy'"),
        ("process.stdin.on('data', Object)", "process.stdin"),
        ("(1234.5).toLocaleString('de-DE')", "toLocaleString"),
        ("'a'.localeCompare('b', undefined, { numeric: true })", "localeCompare"),
    ],
)
def test_what_is_not_honoured_is_refused_by_name(source, name):
    with pytest.raises(lg.ProgramError, match=f"(?s){name}.* not supported by loopglass"):
        lg.simulate(js.program(source))


def test_a_name_that_was_only_tested_for_is_not_blamed():
    with pytest.raises(lg.ProgramError) as caught:
        lg.simulate(js.program("process.on('exit', Object).browser;\nundefined.x"))
    assert "not supported" not in str(caught.value)


def test_a_server_hears_that_its_client_has_gone():
    """Node 26 prints the same."""
    source = """
    const server = require("http").createServer((request, response) => {
      for (const event of ["aborted", "error", "close"]) {
        request.on(event, (error) => console.log(event, error?.code));
      }
      response.on("close", () => console.log("response", response.writableEnded));
      client.destroy();
      server.close();
    }).listen(0);
    const client = require("net").connect(server.address().port, "127.0.0.1");
    client.write("POST / HTTP/1.1\\r\\nhost: a\\r\\ncontent-length: 9\\r\\n\\r\\na");
    """
    printed = ["aborted undefined", "response false", "error ECONNRESET", "close undefined"]
    assert lg.simulate(js.program(source)).output == printed


def test_steps_take_the_names_of_listeners():
    source = """require("fs").createReadStream("a")
      .on("data", function chunk() {}).on("close", function closed() {})"""
    order = lg.simulate(js.program(source), files={"a": "text"}).order
    assert order.index("chunk") < order.index("closed") == len(order) - 1
