// The global object, and `$lg`, which rewritten code calls. Most of it loads on first use.

const { native, poll } = require("./boot");
const { Date, performance } = require("./clock");
const { define, defineLazily, isNode, settings, unsupportedMembers } = require("./host");
const { stackOf } = require("./places");
const { Promise } = require("./promise");
const { queueMicrotask, timers } = require("./timers");

// The names that each runtime file supplies.
const EVERYWHERE = {
  buffer: "TextDecoder TextEncoder",
  clone: "structuredClone",
  console: "console",
  events: "AbortController AbortSignal CustomEvent Event EventTarget",
  fetch: "Headers fetch",
  ports: "MessageChannel",
  url: "Blob URL URLSearchParams",
  workers: "Worker",
};
const IN_NODE = { buffer: "Buffer", process: "process" };
const IN_BROWSER = {
  window: `addEventListener cancelAnimationFrame dispatchEvent removeEventListener reportError
    requestAnimationFrame scheduler`,
  xhr: "XMLHttpRequest",
};
const IN_PAGE = {
  dom: "Element HTMLElement MouseEvent MutationObserver Node document",
  window: "alert cancelIdleCallback postMessage requestIdleCallback",
};
const IN_PAGE_WORKER = { workers: "close postMessage" };
const HANDLERS = "onclick onerror onload onmessage onrejectionhandled onunhandledrejection";
const UNSUPPORTED = `AsyncDisposableStack BroadcastChannel FinalizationRegistry FormData Intl
  PerformanceObserver ReadableStream Request Response TransformStream WebAssembly WebSocket
  WritableStream crypto localStorage navigator sessionStorage`;
const UNSUPPORTED_IN_BROWSER = `FileReader Image IntersectionObserver ResizeObserver TaskController
  confirm getComputedStyle history importScripts indexedDB location prompt`;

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

function defineAll(values) {
  for (const [name, value] of Object.entries(values)) define(globalThis, name, value);
}

function provide(files) {
  for (const [file, names] of Object.entries(files)) {
    for (const name of names.split(/\s+/)) {
      defineLazily(globalThis, name, () => require(`./${file}`)[name]);
    }
  }
}

function installBrowser() {
  unsupportedMembers(globalThis, "", UNSUPPORTED_IN_BROWSER);
  defineAll(settings.isWorker ? { self: globalThis } : { self: globalThis, window: globalThis });
  provide(IN_BROWSER);
  provide(settings.isWorker ? IN_PAGE_WORKER : IN_PAGE);
  for (const name of HANDLERS.split(" ")) {
    Object.defineProperty(globalThis, name, {
      get: () => require("./window").handlers[name],
      set: (handler) => require("./window").setHandler(name, handler),
      configurable: true,
    });
  }
}

// What a program can do here and not in a real engine.
const loopglass = {
  block: (ms) => native.block(+ms),
  click(element, at) {
    const { call, get, loop } = require("./bridge");
    call(get(loop, "user"), "click", element, at);
  },
};

function start() {
  installHooks();
  closeSideDoors();
  Error.stackTraceLimit = 24; // room for the runtime's frames, which are left out
  Error.prepareStackTrace = stackOf;
  const { setTimeout, setInterval, clearTimeout, clearInterval } = timers;
  defineAll({ setTimeout, setInterval, clearTimeout, clearInterval });
  defineAll({ Date, Promise, loopglass, performance, queueMicrotask });
  unsupportedMembers(globalThis, "", UNSUPPORTED);
  provide(EVERYWHERE);
  if (isNode) {
    const { setImmediate, clearImmediate } = timers;
    defineAll({ global: globalThis, setImmediate, clearImmediate });
    provide(IN_NODE);
  } else {
    installBrowser();
  }
  $lgMarking = settings.marks;
  require("./modules").runMain();
}

const isBrowserName = (name) =>
  ["window self", ...Object.values(IN_BROWSER), ...Object.values(IN_PAGE)].some((names) =>
    names.split(/\s+/).includes(name),
  );

module.exports = { EngineFunction, engineToString, isBrowserName, start };
