// `EventTarget`, `Event` and `AbortController`: fronts on the package's own.

const { adopt, call, get, helpers, keywords, loop, named, reason } = require("./bridge");
const { passThrough, wrappers } = require("./fronts");
const { define } = require("./host");

const CONTENTS = Symbol.for("loopglass.contents");

class Event {
  constructor(type, { bubbles, cancelable } = {}) {
    const options = keywords({ bubbles: !!bubbles, cancelable: !!cancelable });
    adopt(this, call(loop, "Event", `${type}`, options));
  }

  [CONTENTS](show) {
    return [`type: ${show(this.type)}`];
  }
}
Object.assign(Event, { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 });
passThrough(Event, {
  python: "Event",
  methods: "preventDefault stopImmediatePropagation stopPropagation",
  properties: `bubbles cancelable currentTarget defaultPrevented eventPhase isTrusted target
    timeStamp type`,
});

class CustomEvent extends Event {
  constructor(type, options = {}) {
    super(type, options);
    this.detail = options.detail ?? null;
  }
}

const wrapperOf = wrappers((listener) =>
  named(listener.handleEvent ?? listener, (event) => {
    if (typeof listener === "function") listener.call(event.currentTarget, event);
    else listener.handleEvent(event);
  }),
);
const optionsOf = (given) => (Object(given) === given ? given : { capture: given });

class EventTarget {
  constructor() {
    adopt(this, call(helpers, "event_target"));
  }

  addEventListener(type, listener, options) {
    if (listener == null) return;
    if (Object(listener) !== listener) throw new TypeError("A listener must be a function");
    const { capture, once, signal } = optionsOf(options);
    const more = keywords({ once: !!once, signal });
    call(this, "add_event_listener", `${type}`, wrapperOf(listener), !!capture, more);
  }

  removeEventListener(type, listener, options) {
    if (Object(listener) !== listener) return;
    const { capture } = optionsOf(options);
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

class AbortEvent {
  get currentTarget() {
    return this.target;
  }
}
passThrough(AbortEvent, { python: "AbortEvent", properties: "target type" });

const signals = () => get(loop, "AbortSignal");
const reasons = (value) => (value === undefined ? [] : [reason(value)]);

class AbortSignal extends EventTarget {
  static abort = (value) => call(signals(), "abort", ...reasons(value));
  static any = (sources) => call(signals(), "any", [...sources]);
  static timeout = (ms) => call(signals(), "timeout", +ms);

  get reason() {
    return get(this, "reason");
  }

  addEventListener(type, listener) {
    if (type === "abort" && listener) call(this, "add_event_listener", type, wrapperOf(listener));
  }

  removeEventListener(type, listener) {
    if (type === "abort" && listener)
      call(this, "remove_event_listener", type, wrapperOf(listener));
  }

  [CONTENTS]() {
    return [`aborted: ${this.aborted}`];
  }
}
passThrough(AbortSignal, {
  python: "AbortSignal",
  methods: "throwIfAborted",
  properties: "aborted",
});
defineHandlers(AbortSignal.prototype, "abort");

class AbortController {
  constructor() {
    const controller = call(loop, "AbortController");
    this.signal = get(controller, "signal");
    define(this, "abort", (value) => call(controller, "abort", ...reasons(value)));
  }
}

module.exports = { AbortController, AbortSignal, CustomEvent, Event, EventTarget, defineHandlers };
