// `$lg`, which rewritten code calls, and the parts of the language that the runtime replaces.

const { define, defineLazily, settings, unsupportedMembers } = require("./host");
const {
  AsyncFunctionPrototype,
  AsyncGeneratorFunctionPrototype,
  FunctionPrototype,
  GeneratorFunctionPrototype,
  apply,
  defineMembers,
  defineProperty,
  setPrototypeOf,
} = require("./intrinsics");
const { beginLine, enterAt, from, leave, placeAt } = require("./places");
const { stackOf } = require("./stacks");
const { poll } = require("./work");

// biome-ignore lint/security/noGlobalEval: the program's own `eval` is built on it
const engineEval = eval;
const dynamic = () => require("./dynamic");

function installHooks() {
  Object.assign($lg, {
    apply,
    at: beginLine,
    defaultExport(nameless) {
      defineProperty(nameless, "name", { value: "default" });
      return () => nameless;
    },
    enter: (where, name) => enterAt(placeAt(where), name),
    evaluate: (code) => engineEval(code),
    forAwait: (where) => new (require("./iteration").ForAwait)(where),
    from,
    importer: (file) => (specifier, options) =>
      require("./imports").importLater(file, specifier, options),
    leave,
    poll,
    resources: () => new (require("./disposal").Resources)(),
    rewritten: (code) => dynamic().rewritten(code),
  });
  defineLazily($lg, "async", () => require("./coroutines").asyncFunction);
  defineLazily($lg, "asyncGenerator", () => require("./coroutines").asyncGeneratorFunction);
  defineLazily($lg, "delegate", () => require("./generators").delegate);
  defineLazily($lg, "home", () => require("./coroutines").home);
  defineLazily($lg, "methods", () => require("./coroutines").wrapMethods);
}

// `Function`, or one of its relatives that are reached through a function's `constructor`.
function replaceConstructor(prototype, keywords) {
  function maker(...args) {
    return dynamic().compile(keywords, args, new.target === maker ? undefined : new.target);
  }
  defineProperty(maker, "length", { value: 1 });
  defineProperty(maker, "name", { value: prototype.constructor.name });
  defineProperty(maker, "prototype", { value: prototype, writable: false });
  defineProperty(prototype, "constructor", { value: maker });
  return prototype === FunctionPrototype ? maker : setPrototypeOf(maker, Function);
}

// Everything through which the engine would compile code, or queue a job, behind the loop's back.
function closeSideDoors() {
  // The variable `eval` stays the engine's, for direct calls. The rewrite sends other uses here.
  const named = { eval: (code) => engineEval(dynamic().rewritten(code)) };
  define(globalThis, "eval", named.eval);
  define(globalThis, "Function", replaceConstructor(FunctionPrototype, "function"));
  replaceConstructor(GeneratorFunctionPrototype, "function*");
  replaceConstructor(AsyncFunctionPrototype, "async function");
  replaceConstructor(AsyncGeneratorFunctionPrototype, "async function*");
  defineMembers(FunctionPrototype, {
    toString() {
      return dynamic().textOf(this);
    },
  });
  defineMembers(Array, {
    fromAsync(items, map = undefined, self = undefined) {
      const { fromAsync } = require("./iteration");
      return require("./coroutines").runAsync(fromAsync, this, [items, map, self]);
    },
  });
  const name = "AsyncDisposableStack";
  defineLazily(globalThis, name, () => require("./disposal")[name]);
  // The engine has none where there are no threads.
  if (globalThis.Atomics) unsupportedMembers(Atomics, "Atomics.", "wait waitAsync");
}

function installLanguage() {
  installHooks();
  closeSideDoors();
  Error.stackTraceLimit = 24; // room for the runtime's frames, which are left out
  Error.prepareStackTrace = stackOf;
  $lgMarking = settings.marks;
}

module.exports = { installLanguage };
