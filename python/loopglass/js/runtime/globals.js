// The global object. Most of it loads on first use.

const { keepMethods, native } = require("./boot");
const { Date, performance } = require("./clock");
const { define, defineAll, defineLazily, isNode, settings } = require("./host");
const { installLanguage } = require("./language");
const { Promise } = require("./promise");
const { queueMicrotask, timers } = require("./timers");

// The names that each runtime file supplies.
const EVERYWHERE = {
  blob: "Blob File",
  clone: "structuredClone",
  console: "console",
  crypto: "crypto",
  events: "AbortController AbortSignal CustomEvent Event EventTarget",
  fetch: "Headers Request Response fetch",
  "form-data": "FormData",
  ports: "MessageChannel MessageEvent MessagePort",
  text: "TextDecoder TextEncoder",
  timeline: "PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver",
  url: "URL URLSearchParams",
  workers: "Worker",
};
const IN_NODE = { buffer: "Buffer", process: "process" };
const IN_BROWSER = {
  "file-reader": "FileReader",
  location: "location",
  scheduler: "TaskController TaskSignal scheduler",
  window: `addEventListener cancelAnimationFrame dispatchEvent removeEventListener reportError
    requestAnimationFrame`,
  xhr: "XMLHttpRequest",
};
const IN_PAGE = {
  collections: "HTMLCollection NodeList",
  document: "Document document",
  dom: "Comment DocumentFragment Element HTMLElement Node Text",
  elements: "HTMLAnchorElement HTMLImageElement HTMLScriptElement HTMLTemplateElement Image",
  forms: "HTMLButtonElement HTMLFormElement HTMLInputElement HTMLSelectElement HTMLTextAreaElement",
  mutations: "MutationObserver MutationRecord",
  resizing: "ResizeObserver",
  storage: "localStorage sessionStorage",
  "ui-events": `ErrorEvent FocusEvent InputEvent KeyboardEvent MouseEvent PointerEvent
    ProgressEvent UIEvent`,
  window: "alert cancelIdleCallback postMessage requestIdleCallback",
};
const IN_PAGE_WORKER = { workers: "close importScripts postMessage" };
const LAYOUT = "devicePixelRatio innerHeight innerWidth pageXOffset pageYOffset scrollX scrollY";
// Globals of the real engines that are missing here. The report of an error says so.
const LACKING = `Audio BroadcastChannel DOMParser EventSource FinalizationRegistry HTMLDivElement
  IntersectionObserver Intl Notification Option ReadableStream SharedWorker TransformStream
  WebAssembly WebSocket WritableStream caches confirm customElements getComputedStyle
  getSelection history indexedDB matchMedia navigator open prompt screen scrollTo`;

function provide(files) {
  for (const [file, names] of Object.entries(files)) {
    for (const name of names.split(/\s+/)) {
      defineLazily(globalThis, name, () => require(`./${file}`)[name]);
    }
  }
}

const LOCALE_METHODS = {
  BigInt: ["toLocaleString"],
  Date: ["toLocaleDateString", "toLocaleString", "toLocaleTimeString"],
  Number: ["toLocaleString"],
  String: ["localeCompare"],
};

function provideLocales() {
  for (const [kind, names] of Object.entries(LOCALE_METHODS)) {
    for (const name of names) {
      defineLazily(globalThis[kind].prototype, name, () => require("./locale")[kind][name]);
    }
  }
}

function installBrowser() {
  define(globalThis, "self", globalThis);
  if (!settings.isWorker) define(globalThis, "window", globalThis);
  provide(IN_BROWSER);
  provide(settings.isWorker ? IN_PAGE_WORKER : IN_PAGE);
  for (const name of LAYOUT.split(" ")) {
    defineLazily(globalThis, name, () => require("./page").noteRead(`window.${name}`));
  }
  Object.defineProperty(globalThis, "event", {
    get: () => require("./events").heard.event,
    set: (value) => define(globalThis, "event", value),
    configurable: true,
  });
  for (const type of require("./event-types").ALL.split(/\s+/)) {
    const name = `on${type}`;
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
    require("./user").click(element, at);
  },
};

function start() {
  installLanguage();
  $lg.pristine.Promise = Promise;
  keepMethods(Promise, ["all", "race", "reject", "resolve", "withResolvers"]);
  keepMethods(Promise.prototype, ["catch", "finally", "then"]);
  const { setTimeout, setInterval, clearTimeout, clearInterval } = timers;
  defineAll(globalThis, { setTimeout, setInterval, clearTimeout, clearInterval });
  defineAll(globalThis, { Date, Promise, loopglass, performance, queueMicrotask });
  delete globalThis.FinalizationRegistry; // the engine's would queue jobs that nothing runs
  provide(EVERYWHERE);
  provideLocales();
  if (isNode) {
    const { setImmediate, clearImmediate } = timers;
    defineAll(globalThis, { global: globalThis, setImmediate, clearImmediate });
    provide(IN_NODE);
  } else {
    installBrowser();
  }
  const { runMain } = require("./modules");
  if (isNode && settings.isWorker) require("./workers").runAsMessage(runMain);
  else runMain();
}

const isBrowserName = (name) =>
  ["window self", ...Object.values(IN_BROWSER), ...Object.values(IN_PAGE)].some((names) =>
    names.split(/\s+/).includes(name),
  );

const isLacking = (name) => LACKING.split(/\s+/).includes(name);

module.exports = { isBrowserName, isLacking, start };
