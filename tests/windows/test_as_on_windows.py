"""What tends to break on Windows: paths, CRLF and encodings. Most of it holds everywhere."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js

only_on_windows = pytest.mark.skipif(os.name != "nt", reason="is about Windows")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "Zoë's 课程 #1"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


def as_notepad_saves(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, "utf-8-sig", newline="\r\n")


def command(*arguments, encoding="cp437"):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    words = [sys.executable, "-m", "loopglass", *arguments]
    return subprocess.run(words, env=environment, capture_output=True, encoding=encoding)


@pytest.mark.parametrize(
    ("name", "source", "options"),
    [
        ("课.py", "def main(loop):\n    loop.set_timeout(lambda: print('é ✓'), 0)\n", []),
        ("课.js", "// one\nsetTimeout(() => console.log('é ✓'));\n", ["--real"]),
        ("课.js", "// one\nsetTimeout(() => console.log('é ✓'));\n", ["--explore"]),
    ],
)
def test_the_command_escapes_what_the_console_cannot_show(folder, name, source, options):
    as_notepad_saves(name, source)
    done = command(str(folder / name), *options)
    assert (done.returncode, done.stderr) == (0, "")
    assert "é \\u2713" in done.stdout
    assert "--explore" in options or "\\u8bfe" + name[1:] + ":2" in done.stdout


def test_console_log_escapes_it_too(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    lg.run(js.program("process.stdout.write('é ✓')"))
    assert sys.stdout.buffer.getvalue() == b"\xe9 \\u2713"


def test_a_saved_trace_and_player_hold_no_folder_and_no_carriage_return(folder):
    as_notepad_saves("a.mjs", "console.log(import.meta.filename, import.meta.url, `\n✓`);\n")
    done = command("a.mjs", "--json", "trace.json", "--html", "player.html")
    assert (done.returncode, done.stderr) == (0, "")
    trace = lg.Trace.load("trace.json")
    assert trace.output[0].startswith("a.mjs ")
    assert trace.output[1:] == ["✓"]
    assert "Zoë" not in json.dumps(json.loads(Path("trace.json").read_bytes()), ensure_ascii=False)
    assert b"\r" not in Path("player.html").read_bytes()


@pytest.mark.parametrize("clock", ["virtual", "real"])
def test_javascript_finds_its_neighbours(folder, clock, capsys):
    as_notepad_saves("lib/é.cjs", "module.exports = require('path').basename(__dirname);\n")
    (folder / "data.txt").write_bytes(b"a\r\n\x1a")
    as_notepad_saves(
        "main.mjs",
        """import fs from "node:fs";
        import path from "node:path";
        import name from "./lib/é.cjs";
        const here = import.meta.dirname;
        console.log(name, path.isAbsolute(here), path.relative(here, process.cwd()) === "");
        console.log(path.join(here, "lib", "..", "data.txt") === path.resolve("data.txt"));
        console.log(path.resolve("data.txt"));
        console.log(fs.readFileSync(new URL("data.txt", import.meta.url)).length);
        await fs.promises.writeFile(path.join(here, "out.txt"), "b\\n");
        console.log(await fs.promises.readFile("./out.txt", "hex"));
        console.log((await import(new URL("lib/é.cjs", import.meta.url))).default);
        await fs.promises.readFile("lib/none").catch((error) => console.log(error.code));
        """,
    )
    with lg.Loop(clock=clock) as loop:
        js.load("main.mjs")(loop)
        loop.run()
    expected = ["lib true true", "true", str(folder / "data.txt"), "4", "620a", "lib", "ENOENT"]
    assert capsys.readouterr().out.splitlines() == expected


def test_javascript_gets_nodes_codes_for_network_errors(capsys):
    source = """const net = require("net");
    const say = (error) => console.log(error.code, /unknown/i.test(error.message));
    const server = net.createServer().listen(0, "127.0.0.1", () => {
      const { port } = server.address();
      net.createServer().listen(port, "127.0.0.1").on("error", (error) => {
        say(error);
        server.close(() => net.connect(port, "127.0.0.1").on("error", say));
      });
    });"""
    lg.run(js.program(source))
    assert capsys.readouterr().out.splitlines() == ["EADDRINUSE false", "ECONNREFUSED false"]


def test_a_refused_connection_says_so():
    async def main(loop):
        with loop.net.listen(print) as server:
            port = server.port
        await loop.net.connect("127.0.0.1", port)

    with pytest.raises(ConnectionRefusedError, match=r"(?i)refused"):
        lg.run(main)


@only_on_windows
def test_require_takes_backslashes(folder):
    as_notepad_saves("lib/a.js", "module.exports = 1;")
    as_notepad_saves("main.js", r"console.log(require('.\\lib\\a'), require('os').EOL.length);")
    assert lg.simulate(js.load("main.js")).output == ["1 2"]


@only_on_windows
def test_simulated_paths_are_spelled_as_loosely_as_real_ones(folder):
    async def main(loop):
        await loop.fs.write_file("Été.TXT", "new")
        for path in ("éTÉ.txt", str(folder / "été.txt").upper(), "x\\..\\Été.txt"):
            print(await loop.fs.read_file(path, "utf-8"))

    trace = lg.simulate(main)
    assert trace.output == ["new"] * 3
    assert list(trace.files) == ["Été.TXT"]


@only_on_windows
def test_what_needs_processes_is_refused_by_name():
    with pytest.raises(lg.LoopError, match=r"^cluster\(\) needs .* not on Windows"):
        lg.cluster(print)
    with pytest.raises(lg.LoopError, match=r"^Worker\(\) on the real clock needs"):
        lg.run(lambda loop: loop.Worker(print))
    done = command("--libs")
    assert (done.returncode, done.stdout) == (2, "")
    assert "--libs: on Windows" in done.stderr


def test_a_step_that_never_returns_is_stopped():
    def main(loop):
        while True:
            pass

    with pytest.raises(lg.Runaway, match="one step was still running"):
        lg.simulate(main, timeout=0.05)
