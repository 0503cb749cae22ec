// Every way to write an async function gives one with the right name, shape and surroundings.
const kind = (fn) => [fn.name, fn.length, fn.constructor.name, "prototype" in fn].join(" ");
console.log(kind(hoisted), `${hoisted}`);
async function hoisted(a, b = 1) {}
const holder = { async method(a) {}, async *[`gener${"ator"}`]() {}, arrow: async (a, b) => {} };
holder.assigned = async () => {};
const { fallback = async function () {} } = {};
for (const fn of [...Object.values(holder), fallback]) console.log(kind(fn));
switch (1) { case 0: async function inCase() {} case 1: console.log(kind(inCase)) }

class Base { greet() { return "base" } }
class Child extends Base {
  constructor() {
    const early = async () => [this.constructor.name, new.target.name, arguments[0]];
    super();
    this.early = early;
  }
  static async make() {}
  async greet() { return `${await this.#secret()} ${await (async () => super.greet())()}` }
  async #secret() { return `secret ${super.greet()}` }
}
console.log(kind(Child.make), kind(Child.prototype.greet), Object.keys(Child.prototype));

(async function self(again) {
  self = null; // Sloppy code assigns to its own name in vain.
  if (again) return typeof self;
  const child = new Child("given");
  console.log(await self(true), await child.greet(), await child.early());
  console.log(await { async [await "key"]() { return "computed" } }.key());
  const { next } = Object.getPrototypeOf(holder.generator).prototype;
  console.log(await next.call({}).catch((error) => error.name));
  for await (var item of (async function* () { yield* [1, Promise.resolve(2)] })()) console.log(item);
})();
