"""Modules are found, and run, as in Node."""

import json
import subprocess

import pytest

import loopglass as lg
from loopglass import js
from tests.oracle.real_node import find_node

from . import random_modules

EXPORTS = {
    ".": {"browser": "./browser.js", "import": "./esm.mjs", "default": "./main.js"},
    "./fallback": ["../outside.js", {"unknown": "./browser.js"}, "./main.js"],
    "./parts/*": "./lib/*.js",
    "./parts/*.json": "./lib/*.json",
    "./parts/private/*": None,
    "./escape": "../plain/index.js",
}
IMPORTS = {"#own/*": "./own/*.js", "#alias": {"node": "plain"}}
FILES = {
    "package.json": {"name": "me", "exports": {"./self": "./own/a.js"}, "imports": IMPORTS},
    "node_modules/@scope/dual/package.json": {"main": "browser.js", "exports": EXPORTS},
    "node_modules/old/package.json": {"main": "lib"},
    "node_modules/closed/package.json": {"exports": {"./only": "./index.js"}},
    "data.json": [1],
}
MODULES = [
    "own/a.js",
    "own/index.js",
    "node_modules/plain/index.js",
    "node_modules/plain/deep.js",
    "node_modules/old/lib/index.js",
    "node_modules/closed/index.js",
] + [
    f"node_modules/@scope/dual/{name}.js" for name in ("browser", "main", "lib/a", "lib/private/b")
]
SPECIFIERS = [
    "./own/a.js",
    "./own/a",
    "./own",
    "./own/",
    "./own/a.js?query",
    "./nowhere.js",
    "me/self",
    "me/other",
    "#own/a",
    "#alias",
    "#unknown",
    "plain",
    "plain/deep",
    "plain/deep.js",
    "old",
    "closed",
    "absent",
    "@scope/dual",
    "@scope/dual/fallback",
    "@scope/dual/parts/a",
    "@scope/dual/parts/private/b",
    "@scope/dual/parts/absent",
    "@scope/dual/main.js",
    "@scope/dual/escape",
]
PROGRAM = """(async () => {
  for (const name of SPECIFIERS) {
    try { console.log("require", name, require(name).name) }
    catch (error) { console.log("require", name, error.code) }
    const outcome = await import(name).then((found) => found.default.name, (error) => error.code);
    console.log("import", name, outcome);
  }
  console.log(require("./data"), (await import("./data.json", { with: { type: "json" } })).default);
  console.log(Object.keys(require("./node_modules/@scope/dual/esm.mjs")));
  const first = require("plain");
  delete require.cache[require.resolve("plain")];
  console.log(first === require("plain"), require("plain") === require("plain"));
})()"""


@pytest.mark.node
def test_packages_resolve_as_in_node(tmp_path):
    texts = {name: json.dumps(contents) for name, contents in FILES.items()}
    texts |= {name: f"exports.name = '{name}'" for name in MODULES}
    texts["node_modules/@scope/dual/esm.mjs"] = "export default { name: 'esm' }"
    texts["main.js"] = PROGRAM.replace("SPECIFIERS", json.dumps(SPECIFIERS))
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    printed = subprocess.check_output([find_node(), tmp_path / "main.js"], encoding="utf-8")
    assert lg.simulate(js.load(tmp_path / "main.js")).output == printed.splitlines()


@pytest.mark.node
@pytest.mark.parametrize("seed", range(6))
def test_random_modules_run_in_nodes_order(seed, tmp_path):
    main = random_modules.write(seed, tmp_path)
    assert random_modules.on_loopglass(main) == random_modules.on_node(main)


def test_import_says_which_name_was_meant(tmp_path):
    (tmp_path / "part.js").write_text("")
    (tmp_path / "main.mjs").write_text("import './part'")
    with pytest.raises(lg.ProgramError, match=r"needs the whole name, .*part\.js"):
        lg.simulate(js.load(tmp_path / "main.mjs"))


def test_a_packages_own_steps_are_named_and_can_be_folded(tmp_path):
    folder = tmp_path / "node_modules" / "@slow" / "later"
    folder.mkdir(parents=True)
    (folder / "index.js").write_text(
        "module.exports = async (f) => { await 1; await 2; await 3; f() }"
    )
    (tmp_path / "main.js").write_text("require('@slow/later')(function mine() {})")
    trace = lg.simulate(js.load(tmp_path / "main.js"))
    assert [str(step.location) for step in trace.steps[1:]] == ["@slow/later/index.js:1"] * 3
    assert trace.table() == str(trace)
    script, folded, last = (
        " ".join(row.split()) for row in trace.table(fold=True).split("\n")[1:4]
    )
    assert "main.js:1" in script
    assert folded.endswith("… 2 steps @slow/later")
    assert last.startswith("3 ")


def test_one_variable_that_is_exported_by_two_routes_is_not_ambiguous(tmp_path):
    files = {
        "origin": "export const shared = 1",
        "direct": "export { shared } from './origin.mjs'",
        "indirect": "export { mine as shared }; import { shared as mine } from './origin.mjs'",
        "both": "export * from './direct.mjs'; export * from './indirect.mjs'",
        "main": "import { shared } from './both.mjs'; console.log(shared)",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.mjs").write_text(text)
    assert lg.simulate(js.load(tmp_path / "main.mjs")).output == ["1"]


@pytest.mark.parametrize("rest", ["{}", "const a = 1", "async function f() {}", "default 1"])
def test_export_may_end_its_line(rest):
    source = f"export // to come\n{rest}\nsetTimeout(() => console.log(`export\n`.length))"
    trace = lg.simulate(js.program(source, module=True))
    assert (trace.output, trace.steps[-1].location.line) == (["7"], 3)
