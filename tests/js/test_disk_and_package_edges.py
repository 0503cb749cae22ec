"""Rare turns of files and packages. Each expectation is what Node 26 prints on Linux."""

import json
from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js

PRELUDE = """
const fs = require("fs"), zlib = require("zlib");
const attempt = (act) => { try { return act() } catch (error) { return error.code } };
const text = (name) => fs.readFileSync(name, "utf8");
const fd = (name, flags) => fs.openSync(name, flags);
let f;
"""
# In order: each may build on the one before.
FILE_CALLS = {
    'fs.writeSync(fd("old.txt", "r"), "x")': "EBADF",
    'fs.writeSync(fd(".", "r"), "x")': "EBADF",
    'fs.fstatSync(fd(".", "r")).isDirectory()': "true",
    '(f = fd("a", "w+"), fs.unlinkSync("a"), fs.writeSync(f, "xy", 3), fs.fstatSync(f).size)': "5",
    'fs.writeFileSync("old.txt/a", "")': "ENOTDIR",
    '(fs.appendFileSync("old.txt", "er"), text("old.txt"))': "older",
    '(fs.renameSync("old.txt", "./old.txt"), text("old.txt"))': "older",
    '(fs.rmSync("old.txt"), fs.mkdirSync("old.txt"), fs.statSync("old.txt").isDirectory())': "true",
    '(fs.writeFileSync("b", ""), fs.accessSync("b", fs.constants.X_OK))': "EACCES",
    '(fs.accessSync("b", fs.constants.W_OK), "writable")': "writable",
    'zlib.inflateSync(zlib.deflateSync("packed")).toString()': "packed",
}
PACKAGES = {
    "package.json": {"imports": {"#fs": "fs", "#closed": "closed"}},
    "node_modules/closed/package.json": {"exports": {"./only": "./index.js"}},
    "node_modules/closed/index.js": 0,
    "node_modules/stale/package.json": {"main": "gone.js"},
    "node_modules/stale/index.js": 0,
    "node_modules/lists/package.json": {
        "exports": {"./invalid": ["../a.js", "../b.js"], "./empty": [], "./unmet": [{"x": "./a"}]}
    },
    "bare/package.json": {},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in PACKAGES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(json.dumps(content))


def printed(name, source):
    Path(name).write_text(source)
    return lg.simulate(js.load(name)).output


def test_the_simulated_disk_answers_as_a_real_one_and_leaves_that_alone():
    Path("old.txt").write_text("old")
    calls = "".join(f"console.log(attempt(() => {call}));\n" for call in FILE_CALLS)
    assert printed("main.js", PRELUDE + calls) == list(FILE_CALLS.values())
    assert Path("old.txt").read_text() == "old" and not Path("b").exists()


def test_what_require_makes_of_odd_packages():
    expected = {
        "stale": "found",
        "lists/invalid": "ERR_INVALID_PACKAGE_TARGET",
        "lists/empty": "ERR_PACKAGE_PATH_NOT_EXPORTED",
        "lists/unmet": "ERR_PACKAGE_PATH_NOT_EXPORTED",
        "#closed": "ERR_PACKAGE_PATH_NOT_EXPORTED",
    }
    source = f"""{PRELUDE}for (const name of {[*expected]})
        console.log(attempt(() => (require(name), "found")))"""
    assert printed("main.js", source) == list(expected.values())


def test_a_private_name_needs_a_table_of_imports():
    source = PRELUDE + 'console.log(attempt(() => require("#fs")))'
    assert printed("bare/main.js", source) == ["MODULE_NOT_FOUND"]


def test_import_meta_resolve():
    source = """for (const name of ["./absent.js", "closed/only", "#fs"])
        console.log(import.meta.resolve(name))"""
    files = (
        Path(name).resolve().as_uri() for name in ("absent.js", "node_modules/closed/index.js")
    )
    assert printed("main.mjs", source) == [*files, "node:fs"]


def test_a_bare_yield_and_a_loop_variable_named_async():
    source = """async function* blanks() { yield; yield 1 }
        let async;
        for await (async of blanks()) console.log(async)"""
    assert printed("main.mjs", source) == ["undefined", "1"]
