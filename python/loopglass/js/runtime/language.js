// `$lg`, which rewritten code calls, and the parts of the language that the runtime replaces.

const { native, poll } = require("./boot");
const { define, defineLazily, settings, unsupportedMembers } = require("./host");
const { stackOf } = require("./places");

// biome-ignore lint/security/noGlobalEval: the program's own `eval` is built on it
const engineEval = eval;
const EngineFunction = Function;
const engineToString = Function.prototype.toString;
const dynamic = () => require("./dynamic");

function installHooks() {
  const mark =
    (record) =>
    (...place) => {
      $lgMarking = record(...place);
    };
  Object.assign($lg, {
    at: mark(native.markLine),
    enter: mark(native.markEnter),
    leave: mark(native.markLeave),
    poll,
    evaluate: (code) => engineEval(code),
    forAwait: (line) => new (require("./iteration").ForAwait)(line),
    generate: (...parts) => new (require("./iteration").AsyncGenerator)(...parts),
    importer: (file) => (specifier) => require("./modules").importLater(file, specifier),
    rewritten: (code) => dynamic().rewritten(code),
  });
  defineLazily($lg, "run", () => require("./coroutines").runAsync);
  defineLazily($lg, "home", () => require("./coroutines").home);
  defineLazily($lg, "emit", () => require("./iteration").emit);
  defineLazily($lg, "delegate", () => require("./iteration").delegate);
}

// Everything through which the engine would compile code, or queue a job, behind the loop's back.
function closeSideDoors() {
  // The variable `eval` stays the engine's, for direct calls. The rewrite sends other uses here.
  define(globalThis, "eval", (code) => engineEval(dynamic().rewritten(code)));
  defineLazily(globalThis, "Function", () => dynamic().constructors[""]);
  Object.defineProperty(EngineFunction.prototype, "constructor", {
    get() {
      return dynamic().constructorOf(this);
    },
    set(value) {
      define(this, "constructor", value);
    },
  });
  Object.defineProperty(EngineFunction.prototype, Symbol.toStringTag, {
    get() {
      return dynamic().tagOf(this);
    },
    set(value) {
      define(this, Symbol.toStringTag, value);
    },
  });
  const generatorFunction = Object.getPrototypeOf(function* () {});
  defineLazily(generatorFunction, "constructor", () => dynamic().constructors.Generator);
  // A rewritten async function is a plain one, and this is the usual way to AsyncFunction.
  for (const owner of [Object, Reflect]) {
    const { getPrototypeOf } = owner;
    define(owner, "getPrototypeOf", (value) => {
      const prototype = getPrototypeOf(value);
      if (prototype !== EngineFunction.prototype) return prototype;
      return dynamic().constructorOf(value).prototype;
    });
  }
  define(EngineFunction.prototype, "toString", function () {
    return dynamic().textOf(this);
  });
  define(Array, "fromAsync", (...args) => $lg.run(require("./iteration").fromAsync, null, args));
  unsupportedMembers(Atomics, "Atomics.", "wait waitAsync");
}

function installLanguage() {
  installHooks();
  closeSideDoors();
  Error.stackTraceLimit = 24; // room for the runtime's frames, which are left out
  Error.prepareStackTrace = stackOf;
  unsupportedMembers(globalThis, "", "AsyncDisposableStack");
  $lgMarking = settings.marks;
}

module.exports = { EngineFunction, engineToString, installLanguage };
