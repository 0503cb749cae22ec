// The functions and events of a page's global object.

const { adopt, call, helpers, loop, named, reason } = require("./bridge");
const { ALL, FROM_CLICKS, FROM_USERS, NEVER_FIRED } = require("./event-types");
const { EventTarget, defineHandlers } = require("./events");
const { passThrough, wrappers } = require("./fronts");
const { checkCallback, settings } = require("./host");
const { ask, nextTask, note, perform } = require("./page");

const CLOCK_RESOLUTION_MS = 0.1; // Chromium's
// These are the loop's own events, and each listener is one of the loop's.
const LOOP_EVENTS = {
  error: ["uncaught_exception", (error) => ({ error, ...descriptionOf(error) })],
  unhandledrejection: ["unhandled_rejection", (why, promise) => ({ reason: why, promise })],
  rejectionhandled: ["rejection_handled", (promise) => ({ promise })],
};

const textOf = (error) => (Object(error) === error && !error.toString ? "object" : String(error));
const subscriptionsOf = wrappers(() => ({}));
const { prototype } = EventTarget;

function descriptionOf(error) {
  const [, filename, line] = /\n {4}at (?:.* \()?(.*):(\d+)\)?$/m.exec(error?.stack) ?? [];
  const message = `Uncaught ${textOf(error)}`;
  return { message, filename: filename ?? settings.filename, lineno: Number(line ?? 0), colno: 0 };
}

adopt(globalThis, call(helpers, "window"));

// ---- Events that may never come ----

const typesIn = (names) => new Set(names.split(/\s+/));
const [NEVER, CLICKS, INPUTS] = [NEVER_FIRED, FROM_CLICKS, FROM_USERS].map(typesIn);
const LOADING = typesIn("DOMContentLoaded load pageshow readystatechange");
const NEVER_LOADED = /^(audio|embed|iframe|link|object|source|style|video)$/;
const awaited = new Map(); // for each type of input, its note, or null once one has come

function noteFor(target, type) {
  const name = target === globalThis ? "the window" : call(target, "__repr__");
  const waiting = `The page is waiting for the user: nothing gave it a "${type}" on ${name}.`;
  if (!CLICKS.has(type))
    return `${waiting} loopglass never fires one, but a script can dispatch it.`;
  const selector = /^[a-z][\w-]*$/i.test(target.id ?? "") ? `#${target.id}` : target.localName;
  const click = `"${selector ?? "body"}@100"`;
  return `${waiting} For a click at 100 ms, pass click=${click}.`;
}

// Takes note of a new listener on the window or in the document.
function expect(target, type) {
  if (settings.isWorker) return;
  if (NEVER.has(type)) {
    note(`The page listens for "${type}", which loopglass never fires.`);
  } else if (/^(load|error)$/.test(type) && NEVER_LOADED.test(target.localName)) {
    note(`The page listens for "${type}" on <${target.localName}>, which loopglass never fires.`);
  } else if (LOADING.has(type) && !target.localName) {
    require("./loading").readyState();
  } else if ((CLICKS.has(type) || INPUTS.has(type)) && !awaited.has(type)) {
    awaited.set(type, noteFor(target, type));
    ask("note_for_now", awaited.get(type), true);
  }
}

function dispatching(event) {
  const type = event?.type;
  if (!CLICKS.has(type) && !INPUTS.has(type)) return;
  if (awaited.get(type)) ask("note_for_now", awaited.get(type), false);
  awaited.set(type, null);
}

// ---- Listeners ----

function addEventListener(type, listener, options) {
  if (type === "message" && settings.isWorker) {
    require("./workers").page.addEventListener(type, listener, options);
  } else if (!Object.hasOwn(LOOP_EVENTS, type)) {
    prototype.addEventListener.call(globalThis, type, listener, options);
    if (listener) expect(globalThis, `${type}`);
  } else if (listener && !subscriptionsOf(listener)[type] && !options?.signal?.aborted) {
    const [name, detailsOf] = LOOP_EVENTS[type];
    const remove = () => removeEventListener(type, listener);
    const hear = named(checkCallback(listener.handleEvent ?? listener), (...heard) => {
      if (options?.once) remove();
      const event = { type, target: globalThis, preventDefault() {}, ...detailsOf(...heard) };
      if (typeof listener === "function") listener.call(globalThis, event);
      else listener.handleEvent(event);
    });
    options?.signal?.addEventListener("abort", remove);
    // An element's own error, or one that a script dispatches, comes the ordinary way.
    prototype.addEventListener.call(globalThis, type, listener, options);
    subscriptionsOf(listener)[type] = call(helpers, "listen", name, hear);
  }
}

function removeEventListener(type, listener, options) {
  if (type === "message" && settings.isWorker) {
    require("./workers").page.removeEventListener(type, listener, options);
  } else if (!Object.hasOwn(LOOP_EVENTS, type)) {
    prototype.removeEventListener.call(globalThis, type, listener, options);
  } else if (listener && subscriptionsOf(listener)[type]) {
    call(loop, "off", LOOP_EVENTS[type][0], subscriptionsOf(listener)[type]);
    delete subscriptionsOf(listener)[type];
    prototype.removeEventListener.call(globalThis, type, listener, options);
  }
}

// `onload` and the like. Alone among them, `onerror` gets the parts of its event.
const handlers = { addEventListener, removeEventListener };
defineHandlers(handlers, ALL);

function setHandler(name, handler) {
  const spread = ({ message, filename, lineno, error }) =>
    void handler(message, filename, lineno, 0, error);
  const isSpread = name === "onerror" && typeof handler === "function";
  handlers[name] = isSpread ? named(handler, spread) : handler;
}

class IdleDeadline {}
passThrough(IdleDeadline, {
  python: "IdleDeadline",
  methods: "timeRemaining",
  properties: "didTimeout",
});

const ignoringResult = (callback) =>
  named(checkCallback(callback), (argument) => void callback(argument));
const idOf = (id) => Math.trunc(id) || null;

// A page's message to itself, which is an ordinary task.
function postMessage(value, target, transfer = target?.transfer) {
  const origin = Object(target) === target ? target.targetOrigin : target;
  const { location } = require("./location");
  const { messageEvent, packHere, unpackHere } = require("./ports");
  const text = packHere(value, transfer);
  if (!/^[*/]$/.test(origin ?? "/") && new URL(origin).origin !== location.origin) {
    return note(`A message for ${origin} was dropped: this page's origin is ${location.origin}.`);
  }
  function* delivering() {
    yield nextTask("message");
    yield [
      globalThis,
      messageEvent(unpackHere(text), { origin: location.origin, source: globalThis }),
    ];
  }
  perform(delivering());
}

module.exports = {
  addEventListener,
  // Many examples have no other output, so the text is printed too.
  alert(text = "") {
    require("./console").write(`${text}\n`, false);
    call(loop, "alert", `${text}`);
  },
  cancelAnimationFrame: (id) => call(loop, "cancel_animation_frame", idOf(id)),
  cancelIdleCallback: (id) => call(loop, "cancel_idle_callback", idOf(id)),
  dispatchEvent(event) {
    dispatching(event);
    return prototype.dispatchEvent.call(globalThis, event);
  },
  dispatching,
  expect,
  handlers,
  postMessage,
  removeEventListener,
  reportError: (error) => call(loop, "report_error", reason(error)),
  // A page's clock starts before its script does, so no frame is at 0: `if (!start)` relies on it.
  requestAnimationFrame(callback) {
    const animate = (time) => void callback(Math.max(time, CLOCK_RESOLUTION_MS));
    return call(loop, "request_animation_frame", named(checkCallback(callback), animate));
  },
  requestIdleCallback: (callback, { timeout = 0 } = {}) =>
    call(loop, "request_idle_callback", ignoringResult(callback), Math.max(+timeout || 0, 0)),
  setHandler,
};
