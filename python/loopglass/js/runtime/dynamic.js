// Code made at run time goes through the same rewrite as files do.

const { call, helpers } = require("./bridge");
const { EngineFunction, engineToString } = require("./language");

const ORIGIN = /\/\*@lg(\w*) (\d+) (\d+) (\d+)\*\/}$/;

const rewritten = (code) => (typeof code === "string" ? call(helpers, "rewrite_eval", code) : code);

function compile(keywords, args) {
  const body = args.length ? `${args.pop()}` : "";
  return $lg.evaluate(rewritten(`(${keywords} anonymous(${args.join(",")}\n) {\n${body}\n})`));
}

// `Function`, and its relatives that are reached through a function's `constructor`.
function constructorFor(flavour, keywords, prototype = EngineFunction.prototype) {
  function maker(...args) {
    return compile(keywords, args);
  }
  maker.prototype = prototype;
  return Object.defineProperty(maker, "name", { value: `${flavour}Function` });
}

const originOf = (fn) => ORIGIN.exec(engineToString.call(fn));
const generatorPrototype = Object.getPrototypeOf(function* () {});
const constructors = {
  "": constructorFor("", "function"),
  Generator: constructorFor("Generator", "function*", generatorPrototype),
  Async: constructorFor("Async", "async function"),
  AsyncGenerator: constructorFor("AsyncGenerator", "async function*"),
};
for (const flavour of ["Async", "AsyncGenerator"]) {
  const maker = constructors[flavour];
  maker.prototype = Object.create(EngineFunction.prototype, { constructor: { value: maker } });
  Object.defineProperty(maker, Symbol.hasInstance, {
    value: (fn) => typeof fn === "function" && originOf(fn)?.[1] === flavour,
  });
}

function constructorOf(fn) {
  return constructors[(typeof fn === "function" && originOf(fn)?.[1]) || ""];
}

function tagOf(fn) {
  const maker = constructorOf(fn);
  return maker === constructors[""] ? undefined : maker.name;
}

// What `toString` gives: the function as it was written.
function textOf(fn) {
  const origin = originOf(fn);
  if (!origin) return engineToString.call(fn);
  return call(helpers, "original_text", ...origin.slice(2).map(Number));
}

module.exports = { constructorOf, constructors, rewritten, tagOf, textOf };
