"""A program's own `map`, `bind` or `Promise` leaves the runtime's modules as they were."""

import pytest

import loopglass as lg
from loopglass import js
from loopglass.js import _engine, _pristine
from loopglass.js._edits import descendants
from loopglass.js._syntax import parse

BREAK_EVERYTHING = """
const broken = (name) => function () { throw new Error(`the program's ${name} was called`) };
for (const name of Object.getOwnPropertyNames(Array.prototype)) {
  if (!/^(length|constructor)$/.test(name)) Array.prototype[name] = broken(name);
}
for (const name of ["apply", "bind", "call"]) Function.prototype[name] = broken(name);
for (const name of ["catch", "finally"]) Promise.prototype[name] = broken(name);
for (const name of ["all", "reject", "resolve"]) Promise[name] = broken(name);
globalThis.Promise = broken("Promise");
"""
USE_EVERYTHING = """
const { EventEmitter, once } = require("events"), fs = require("fs"), net = require("net");
const { Worker } = require("worker_threads");
(async () => {
  const emitter = new EventEmitter().on("a", (...all) => console.log(all, new Set([1])));
  setTimeout(() => emitter.emit("a", 1, 2));
  console.log(await once(emitter, "a"), emitter.listeners("a").length);
  console.log(require("path").join("a", "..", "b"), Buffer.from("abc").slice(1).includes("c"));
  console.log(structuredClone({ list: [new Map([[1, 2]])] }), new URL("http://a/?b=1").search);
  require("assert").deepStrictEqual([{ a: [1] }], [{ a: [1] }]);
  for await (const part of fs.createReadStream("a.txt", "utf8")) console.log(part);
  console.log(await (await fetch("http://a/")).text());
  const server = net.createServer((socket) => socket.end("served")).listen(0);
  for await (const part of net.connect(server.address().port)) console.log(`${part}`);
  server.close();
  console.log(await new Worker("", { eval: true }).terminate());
  console.log(Object.getOwnPropertySymbols(Object.prototype));
})();
"""


def output_of(source):
    given = {"files": {"a.txt": "text"}, "routes": {"http://a/": "page"}}
    return lg.simulate(js.program(source), **given).output


def test_modules_use_the_original_methods():
    untouched = output_of(USE_EVERYTHING)
    assert untouched[-5:] == ["text", "page", "served", "0", "[]"]
    assert output_of(BREAK_EVERYTHING + USE_EVERYTHING) == untouched


def test_the_programs_own_code_keeps_its_replacement_while_it_is_printed():
    source = """Array.prototype.map = () => "mine";
    console.log("%s", { toString: () => [1].map((one) => one) })"""
    assert output_of(source) == ["mine"]


@pytest.mark.parametrize("path", sorted(_engine._RUNTIME.glob("*.js")), ids=lambda path: path.stem)
def test_no_text_in_the_runtime_is_mistaken_for_a_call(path):
    code = _pristine.with_original_methods(path.stem, path.read_text(encoding="utf-8"))
    texts = ("string_fragment", "regex_pattern")
    found = (node for node in descendants(parse(code.encode())[1]) if node.type in texts)
    assert [node.text for node in found if b"$lgKeys" in node.text] == []
