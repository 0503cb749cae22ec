// The functions and events of a page's global object.

const { adopt, call, helpers, loop, named, reason } = require("./bridge");
const { Event, EventTarget, defineHandlers } = require("./events");
const { passThrough, wrappers } = require("./fronts");
const { checkCallback, settings, unsupported } = require("./host");

const CLOCK_RESOLUTION_MS = 0.1; // Chromium's
// These are the loop's own events, and each listener is one of the loop's.
const LOOP_EVENTS = {
  error: ["uncaught_exception", (error) => ({ error, message: `Uncaught ${textOf(error)}` })],
  unhandledrejection: ["unhandled_rejection", (why, promise) => ({ reason: why, promise })],
  rejectionhandled: ["rejection_handled", (promise) => ({ promise })],
};

const textOf = (error) => (Object(error) === error && !error.toString ? "object" : String(error));
const subscriptionsOf = wrappers(() => ({}));
const { prototype } = EventTarget;
let isLoading = true;

adopt(globalThis, call(helpers, "window"));

// Dispatches an event as the browser does, with microtasks after each listener. Python holds only
// its own half of the event, so the last step keeps ours, and the properties that it was given.
function fire(target, event, then = () => {}) {
  call(call(loop, "page", "window"), "fire", target, event, () => void then(event));
}

const fireLater = (target, event) =>
  call(loop, "post_task", named(event.type, () => fire(target, event)));

// The page finishes loading just after its script. That takes steps only if anybody listens.
function expect(type) {
  if (!isLoading || (type !== "load" && type !== "DOMContentLoaded")) return;
  isLoading = false;
  fireLater(document, new Event("DOMContentLoaded", { bubbles: true }));
  fireLater(globalThis, new Event("load"));
}

function addEventListener(type, listener, options) {
  if (type === "message" && settings.isWorker) {
    require("./workers").page.addEventListener(type, listener, options);
  } else if (!Object.hasOwn(LOOP_EVENTS, type)) {
    prototype.addEventListener.call(globalThis, type, listener, options);
    expect(type);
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
  }
}

// `onload` and the like. Alone among them, `onerror` gets the parts of its event.
const handlers = { addEventListener, removeEventListener };
defineHandlers(handlers, "click error load message rejectionhandled unhandledrejection");

function setHandler(name, handler) {
  const spread = ({ message, error }) => handler(message, settings.filename, 0, 0, error);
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
  if (!/^[*/]$/.test(origin ?? "/")) throw unsupported(`The target origin '${origin}'`);
  const data = structuredClone(value, { transfer });
  const { MessageEvent } = require("./ports");
  fireLater(globalThis, new MessageEvent("message", { data, source: globalThis }));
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
  dispatchEvent: (event) => prototype.dispatchEvent.call(globalThis, event),
  expect,
  fire,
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
