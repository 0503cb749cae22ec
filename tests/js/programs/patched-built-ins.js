// Promises, async functions and microtasks rest on nothing that a program can replace.
const lines = [];
const say = (line) => { lines[lines.length] = line };
const restorers = [];
function spoil(owner, key) {
  const original = Object.getOwnPropertyDescriptor(owner, key);
  const { defineProperty } = Object;
  restorers[restorers.length] = () => defineProperty(owner, key, original);
  owner[key] = () => { throw new Error(`${String(key)} was used`) };
}
function* listOf(a, b) { yield a; yield b }
const EnginePromise = Promise;
const { queueMicrotask } = globalThis;
const gathered = Promise.allSettled(listOf(1, Promise.reject(2)));

for (const key of ["push", "map", "forEach", "slice", "shift"]) spoil(Array.prototype, key);
for (const key of ["then", "catch", "finally"]) spoil(Promise.prototype, key);
for (const key of ["resolve", "reject"]) spoil(Promise, key);
for (const key of ["call", "apply", "bind"]) spoil(Function.prototype, key);
for (const key of ["Promise", "Reflect"]) spoil(globalThis, key);
spoil(Array.prototype, Symbol.iterator);
spoil(globalThis, "Symbol");

(async () => {
  async function* twice() { yield 1; yield* listOf(2, 3) }
  for await (const n of twice()) say(n);
  say(await new EnginePromise((resolve) => queueMicrotask(() => resolve("microtask"))));
  try { await (async () => { throw "thrown" })() } catch (error) { say(error) }
  say((await gathered)[1].status);
  say((await Array.fromAsync(twice())).length);
  for (let n = 0; n < restorers.length; n++) restorers[n]();
  console.log(lines);
})();
