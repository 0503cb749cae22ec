// Ordinary values, as Node prints them.
class Point { constructor() { this.x = 1; this.y = -0 } }
const circle = { name: "circle" };
circle.self = circle;
console.log("text", 1, 2n, true, null, undefined, Symbol("s"), "é 日本 \u{1F600}");
console.log(["it's", 'a "b"', "line\n"], [1, , , 4], [], {}, [[[[1]]]], { a: { b: { c: { d: 1 } } } });
console.log(new Point(), Point, circle, Object.create(null), { "a-b": 1, [Symbol("k")]: 2, get g() { return 1 } });
console.log(new Map([[1, { a: 1 }]]), new Set("ab"), new WeakMap(), /a/g, new Date(0), new Number(3));
console.log(new Uint8Array(3), Buffer.from("héllo"), () => {}, function named() {});
console.log(Array.from({ length: 120 }, (_, n) => n * 7));
console.log(Array.from({ length: 9 }, (_, n) => `word ${"x".repeat(n)}`));
console.log({ users: [1, 2].map((id) => ({ id, name: `user number ${id}`, email: "someone@example.com", tags: ["a"] })) });
console.log("%s has %d items, %i%% of %o %j", "list", 3.5, 9.9, "x", { a: 1 }, "extra");
console.log("%cstyled", "color: red");
console.log();
console.group("group");
console.info({ a: 1 }, "two\nlines");
console.groupEnd();
console.count();
console.count();
console.table([{ a: 1, b: "x" }, { a: 22 }]);
console.dir({ a: { b: { c: { d: 1 } } } }, { depth: null });
process.stdout.write("no newline, ");
console.log(structuredClone({ map: new Map([[1, circle]]), when: new Date(0), list: [NaN, undefined] }));
for (const fail of [() => null.x, () => { late; let late }, () => { const c = 1; c = 2 }, () => circle.run(), () => missing, function deep() { deep() }]) {
  try { fail() } catch (error) { console.log(`${error}`) }
}
class Invalid extends Error { constructor(message) { super(message); this.name = "ValidationError" } }
class PlainError extends TypeError {}
for (const error of [new Invalid("bad"), new PlainError("two\nlines")]) console.log(require("util").inspect(error).split("\n    at")[0]);
