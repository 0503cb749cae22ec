// What the programs of js_grammar.py call. Both engines run it in front of the program.
let fuel = 60;
const more = () => fuel-- > 0 && fuel % 3 > 0;
const shown = (value, depth = 2) => {
  if (value instanceof Error) return value.name;
  if (typeof value === "function") return `function ${shown(value.name, 0)} ${value.length}`;
  // The text of a function may have gained a semicolon, lost a carriage return, or a word moved.
  if (typeof value === "string" && /[{>]/.test(value)) return value.replace(/let|[\s;]/g, "");
  if (Object(value) !== value) return `${typeof value} ${String(value)}`;
  if ("performance" in value) return "the global object";
  const members = depth ? Object.entries(Object.getOwnPropertyDescriptors(value)) : [];
  const texts = members.map(([key, { value }]) => `${shown(key)}: ${shown(value, depth - 1)}`);
  return `${Object.prototype.toString.call(value)} ${texts}`;
};
const log = (...values) => {
  console.log(JSON.stringify(values.map((value) => shown(value))));
  return values[0];
};
const text = (callable) => log(String(callable));
const later = (value) => Promise.resolve().then(() => value);
const failing = (reason) => Promise.reject(reason);
// biome-ignore lint/suspicious/noThenProperty: it is meant to be a thenable
const thenable = (value) => ({ then: (resolve) => resolve(log(value)) });
const box = { p: 1, q: 2 };
const resource = () => ({
  [Symbol.dispose]: () => log("disposed"),
  [Symbol.asyncDispose]: () => later(log("disposed later")),
});
const counted = (isAsync) => ({
  [isAsync ? Symbol.asyncIterator : Symbol.iterator]: () => ({
    next: (sent) => ({ value: log(sent, fuel), done: !more() }),
    return: (value) => ({ value: log("closed", value), done: true }),
  }),
});
// The engines' own resolving functions have different texts.
function Promised(executor) {
  return new Promise((resolve) => executor((value) => resolve(value)));
}
class Base {
  q() {
    return log("Base.q", this);
  }
}

// Calls whatever can be called in it, and follows what that gives.
function follow(result) {
  if (result instanceof Promise) result.then(log, (error) => log("rejected", error));
  if (!/Generator\]/.test(Object.prototype.toString.call(result))) return log(result);
  // One request at a time: QuickJS answers queued ones a microtask sooner than the standard says.
  const names = ["next", "next", ["next", "return", "throw"][Math.abs(fuel) % 3], "next"];
  const ask = (step) => {
    if (log(step)?.done || !names.length) return;
    const answer = result[names.shift()](fuel);
    if (answer instanceof Promise) answer.then(ask, (error) => log("rejected", error));
    else ask(answer);
  };
  ask();
}

function use(thing, ...values) {
  if (fuel-- <= 0) return;
  try {
    if (typeof log(thing) === "function") {
      if (!/^class\b/.test(thing)) return follow(thing.call(box, ...values));
      use(new thing(...values));
    }
    for (const key of ["p", "q", "then", "async", "await", "get", "static", "ñ", 7]) {
      const member = thing?.[key];
      if (typeof member === "function") follow(log(member).call(thing, ...values));
    }
  } catch (error) {
    log("threw", error);
  }
}

Object.assign(globalThis, { more, log, text, later, failing, thenable, box, resource, counted });
Object.assign(globalThis, { Base, Promised, use });
Object.assign(globalThis, { a: 1, b: "b", c: [3], é: 4, 变量: 5, $: 6, of: 7, get: 8, async: 9 });
Object.assign(globalThis, { awaited: 10, f: log, g: 11 });
// Each line of this clock shows how many microtasks have gone by.
(function tick(count) {
  if (count < 12) Promise.resolve().then(() => tick(log(count) + 1));
})(0);
