// Every shape of async function keeps its meaning through the rewrite.
const log = console.log;
let round = 0;
queueMicrotask(function count() { if (++round < 60) queueMicrotask(count) });
const note = (name) => (value) => log(name, round, value);

class Base { async greet(name) { return `hello ${name}` } static async make() { return new this() } }
class Child extends Base {
  #secret = 7
  field = async () => this.#secret
  async greet(name) { return `${await super.greet(name)}!` }
  async #hidden(a, b = a + 1, ...rest) { return [a, b, rest, arguments.length] }
  static async *letters() { yield "a" }
  reveal() { return this.#hidden(1, undefined, 3) }
}
new Child().greet("you").then(note("super"));
new Child().field().then(note("field"));
new Child().reveal().then(note("private"));
Child.make().then((made) => log("static", round, made instanceof Child));

function outer() { return (async () => [this.name, arguments[0]])() }
outer.call({ name: "this" }, "argument").then(note("arrow"));
(async x => await x + await (x * 2) * 2)(2).then(note("operators"));
(async ({ a }) => a)().catch((error) => log("bad parameter", round, error instanceof TypeError));
(async () => { try { await Promise.reject(1) } catch (e) { return e + 1 } finally { await 0 } })().then(note("finally"));
(async () => (await { then(resolve) { resolve("thenable") } }).length)().then(note("thenable"));
(async () => `${await "a"}${[await "b", ...await ["c"]]}`)().then(note("template"));
(async function fact(n) { return n < 2 ? 1 : n * await fact(n - 1) })(4).then(note("recursion"));
({ async [`com${"puted"}`]() { return 1 } }).computed().then(note("computed"));
(async () => {
  const a = 1
  await a
  ;[await a].forEach(note("no semicolons"))
  if (a) await 0
  else await 1
  switch (await a) { case await 1: log("switch", round) }
})();

hoisted().then(note("hoisted"));
async function hoisted(a, b = 2) { return Promise.resolve("promise") }
log(hoisted.name, hoisted.length, hoisted.constructor.name, `${hoisted}`);
log(hoisted, async () => {}, function* pairs() {}, Child, Child.letters);

eval("(async () => { await null; return 'eval' })")().then(note("direct"));
(0, eval)("(async () => { await null; return 'eval' })")().then(note("indirect"));
new Function("a", "return (async () => await a)()")("made").then(note("Function"));
new hoisted.constructor("return await 5")().then(note("AsyncFunction"));
(() => {}).constructor("return async () => await 6")()().then(note("constructor"));
(function (local) { eval("(async () => await local)()").then(note("scope")) })("local");
for (const fn of [async () => {}, async function* () {}, function* () {}, () => {}]) {
  console.log(Object.prototype.toString.call(fn));
}
