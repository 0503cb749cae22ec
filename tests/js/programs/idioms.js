const { createReadStream, watch } = require("fs"); // watch is never called

class Lazy extends Promise {
  static [Symbol.species] = Promise;

  constructor(executor) {
    super((resolve) => resolve());
    this.executor = executor;
  }

  then(...handlers) {
    return new Promise(this.executor).then(...handlers);
  }
}

async function main() {
  const AsyncFunction = Object.getPrototypeOf(async () => {}).constructor;
  console.log(!watch || typeof watch === "function", AsyncFunction.name, (() => 1) instanceof AsyncFunction);
  console.log(await new AsyncFunction("a", "return await a")(1));
  console.log(Object.getPrototypeOf(() => {}) === Function.prototype);
  console.log(await new Lazy((resolve) => resolve(2)).finally(() => console.log("finally")));
  await new Lazy((_, reject) => reject(3)).finally(() => 4).catch(console.log);
  createReadStream(__filename).close(() => console.log("closed"));
}
main();
