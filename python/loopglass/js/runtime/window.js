// The functions and events of a page's global object.

const { adopt, call, helpers, keywords, loop, named, reason } = require("./bridge");
const { Event, EventTarget, defineHandlers } = require("./events");
const { passThrough, wrappers } = require("./fronts");
const { checkCallback, settings } = require("./host");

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

// The page finishes loading just after its script. That takes steps only if anybody listens.
function expect(type) {
  if (!isLoading || (type !== "load" && type !== "DOMContentLoaded")) return;
  isLoading = false;
  const fire = (target, name, bubbles) => {
    const dispatch = () => void target.dispatchEvent(new Event(name, { bubbles }));
    call(loop, "post_task", named(name, dispatch));
  };
  fire(document, "DOMContentLoaded", true);
  fire(globalThis, "load", false);
}

function addEventListener(type, listener, options) {
  if (type === "message" && settings.isWorker) {
    require("./workers").page.addEventListener(type, listener, options);
  } else if (!Object.hasOwn(LOOP_EVENTS, type)) {
    prototype.addEventListener.call(globalThis, type, listener, options);
    expect(type);
  } else if (listener && !subscriptionsOf(listener)[type]) {
    const [name, detailsOf] = LOOP_EVENTS[type];
    const hear = named(checkCallback(listener), (...heard) => {
      if (options?.once) removeEventListener(type, listener);
      listener.call(globalThis, { type, preventDefault() {}, ...detailsOf(...heard) });
    });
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
const idOf = (id) => (Number.isInteger(id) ? id : null);

// A page's message to itself, which is an ordinary task.
function postMessage(value, target, transfer = target?.transfer) {
  const data = structuredClone(value, { transfer });
  const event = Object.assign(new Event("message"), { data, source: globalThis });
  const dispatch = () => void prototype.dispatchEvent.call(globalThis, event);
  call(loop, "post_task", named("message", dispatch));
}

const scheduler = {
  postTask(callback, { priority = "user-visible", delay, signal } = {}) {
    const options = delay || signal ? [keywords({ delay, signal })] : [];
    const task = named(checkCallback(callback), () => {
      const result = callback();
      if (result !== promise) return result;
      require("./promise").chain(promise, undefined, () => {}); // Chromium reports no rejection
      throw new TypeError("Chaining cycle detected for promise #<Promise>");
    });
    const promise = call(loop, "post_task", task, `${priority}`, ...options);
    return promise;
  },
  yield: () => call(loop, "yield_", keywords({ label: "scheduler.yield" })),
};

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
  handlers,
  postMessage,
  removeEventListener,
  reportError: (error) => call(loop, "report_error", reason(error)),
  requestAnimationFrame: (callback) =>
    call(loop, "request_animation_frame", ignoringResult(callback)),
  requestIdleCallback: (callback, { timeout = 0 } = {}) =>
    call(loop, "request_idle_callback", ignoringResult(callback), +timeout),
  scheduler,
  setHandler,
};
