// `EventTarget`, `Event` and `AbortController`: fronts on the package's own.

const { adopt, call, get, helpers, keywords, loop, named, reason } = require("./bridge");
const { passThrough, wrappers } = require("./fronts");
const { CONTENTS, isNode, unsupportedMembers } = require("./host");
const { tagByName } = require("./members");

const checks = () => require("./arguments");
let passiveEvent = null; // the one whose running listener has promised not to cancel it
const heard = { event: undefined }; // the one whose listener is running: a page's `window.event`

class Event {
  #composed;

  constructor(...args) {
    if (!args.length)
      throw checks().coded(TypeError, "ERR_MISSING_ARGS", 'The "type" argument must be specified');
    const { bubbles, cancelable, composed } = checks().checkType(
      args[1] ?? {},
      "object",
      "options",
    );
    const options = keywords({ bubbles: !!bubbles, cancelable: !!cancelable });
    adopt(this, call(loop, "Event", `${args[0]}`, options));
    this.#composed = !!composed;
  }

  get composed() {
    return #composed in this ? this.#composed : this.type === "click";
  }

  get returnValue() {
    return !this.defaultPrevented;
  }

  set returnValue(value) {
    if (!value) this.preventDefault();
  }

  composedPath() {
    const path = [];
    for (let node = this.eventPhase && this.target; node; node = node.parentNode) path.push(node);
    return path.at(-1)?.defaultView ? [...path, globalThis] : path;
  }

  preventDefault() {
    if (this !== passiveEvent) call(this, "prevent_default");
  }

  [CONTENTS](show) {
    return [`type: ${show(this.type)}`];
  }
}
for (const owner of [Event, Event.prototype]) {
  Object.assign(owner, { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 });
}
unsupportedMembers(Event.prototype, "event.", "cancelBubble");
passThrough(Event, {
  python: "Event",
  methods: "stopImmediatePropagation stopPropagation",
  properties: `bubbles cancelable currentTarget defaultPrevented eventPhase isTrusted target
    timeStamp type`,
});

class CustomEvent extends Event {
  constructor(type, options = {}) {
    super(type, options);
    this.detail = options?.detail ?? null;
  }
}

// For each target, the listeners that were added as passive, with their types.
const passives = new WeakMap();

const wrapperOf = wrappers((listener) =>
  named(listener.handleEvent ?? listener, (event) => {
    const [outer, outerEvent] = [passiveEvent, heard.event];
    heard.event = event;
    const target = event.currentTarget;
    if (passives.get(target)?.get(listener)?.has(event.type)) passiveEvent = event;
    try {
      if (typeof listener === "function") listener.call(target, event);
      else listener.handleEvent(event);
    } finally {
      passiveEvent = outer;
      heard.event = outerEvent;
    }
  }),
);

function markPassive(target, listener, type) {
  if (!passives.has(target)) passives.set(target, new WeakMap());
  const listeners = passives.get(target);
  listeners.set(listener, (listeners.get(listener) ?? new Set()).add(type));
}

const optionsOf = (given) => (Object(given) === given ? given : { capture: given });

class EventTarget {
  constructor() {
    adopt(this, call(helpers, "event_target"));
  }

  addEventListener(type, listener, options) {
    if (listener == null) return;
    if (Object(listener) !== listener) throw checks().wrongType("listener", "a function", listener);
    const { capture, once, passive, signal } = optionsOf(options);
    if (signal !== undefined) checks().checkSignal(signal);
    const more = keywords({ once: !!once, signal });
    if (passive) markPassive(this, listener, `${type}`);
    call(this, "add_event_listener", `${type}`, wrapperOf(listener), !!capture, more);
  }

  removeEventListener(type, listener, options) {
    if (Object(listener) !== listener) return;
    const { capture } = optionsOf(options);
    passives.get(this)?.get(listener)?.delete(`${type}`);
    call(this, "remove_event_listener", `${type}`, wrapperOf(listener), !!capture);
  }
}
passThrough(EventTarget, { methods: "dispatchEvent" });

const handlers = new WeakMap();

// Properties such as `onclick`. A new handler takes the old one's place among the listeners.
function defineHandlers(owner, types, afterSetting = () => {}) {
  for (const type of types.split(/\s+/)) {
    Object.defineProperty(owner, `on${type}`, {
      get() {
        return handlers.get(this)?.[type]?.handler ?? null;
      },
      set(handler) {
        if (!handlers.has(this)) handlers.set(this, {});
        const slots = handlers.get(this);
        if (typeof handler !== "function") {
          this.removeEventListener(type, slots[type]);
          delete slots[type];
        } else if (slots[type]) {
          slots[type].handler = handler;
        } else {
          slots[type] = named(handler, (event) => {
            if (slots[type].handler.call(this, event) === false) event.preventDefault?.();
          });
          slots[type].handler = handler;
          this.addEventListener(type, slots[type]);
          afterSetting(this, type);
        }
      },
      configurable: true,
    });
  }
}

const signals = () => get(loop, "AbortSignal");
const ABORTED = isNode ? "This operation was aborted" : "signal is aborted without reason";
const TIMED_OUT = isNode ? "The operation was aborted due to timeout" : "signal timed out";
const reasonFor = (value) =>
  reason(value === undefined ? new DOMException(ABORTED, "AbortError") : value);

class AbortSignal extends EventTarget {
  static abort = (value) => call(signals(), "abort", reasonFor(value));
  static any = (sources) => call(signals(), "any", Array.from(sources));

  static timeout(ms) {
    const delay = isNode ? checks().checkInteger(ms, "delay", 0, 2 ** 32 - 1) : Math.trunc(ms);
    return call(signals(), "timeout", delay, reason(new DOMException(TIMED_OUT, "TimeoutError")));
  }

  constructor() {
    super();
    throw checks().coded(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
  }

  get reason() {
    return get(this, "reason");
  }

  [CONTENTS](show) {
    return [`aborted: ${show(this.aborted)}`];
  }
}
passThrough(AbortSignal, {
  python: "AbortSignal",
  methods: "throwIfAborted",
  properties: "aborted",
});
defineHandlers(AbortSignal.prototype, "abort");

class AbortController {
  #controller = call(loop, "AbortController");
  signal = get(this.#controller, "signal");

  abort(value) {
    if (!this.signal.aborted) call(this.#controller, "abort", reasonFor(value));
  }
}

tagByName(AbortController, AbortSignal, CustomEvent, Event, EventTarget);

module.exports = {
  AbortController,
  AbortSignal,
  CustomEvent,
  Event,
  EventTarget,
  defineHandlers,
  heard,
};
