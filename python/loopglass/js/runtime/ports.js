// `MessageChannel`. A message crosses as the text of its structured clone.

const { call, get, loop, named } = require("./bridge");
const { pack, unpack } = require("./clone");
const { Event, EventTarget, defineHandlers } = require("./events");
const { passThrough, wrappers } = require("./fronts");
const { checkCallback, define, isNode } = require("./host");

class MessageEvent extends Event {
  constructor(type, options) {
    super(type, options);
    const { data = null, lastEventId = "", origin = "", ports = [], source = null } = options ?? {};
    define(this, "data", data);
    Object.assign(this, { lastEventId, origin, ports, source });
  }

  get data() {
    return define(this, "data", unpack(get(this, "data")));
  }
}
passThrough(MessageEvent, { python: "MessageEvent" });

class MessagePort extends EventTarget {
  postMessage(value, transfer) {
    call(this, "post_message", pack(value, transfer));
  }
}
define(MessagePort.prototype, Symbol.toStringTag, "MessagePort");
passThrough(MessagePort, { python: "MessagePort", methods: "close start" });
defineHandlers(MessagePort.prototype, "message messageerror", (port) => port.start());

if (isNode) {
  const wrapperOf = wrappers((listener) =>
    named(listener, (heard) => void listener(typeof heard === "string" ? unpack(heard) : heard)),
  );
  const methods = { on: "on", once: "once", off: "off", addListener: "on", removeListener: "off" };
  for (const [name, method] of Object.entries(methods)) {
    define(MessagePort.prototype, name, function (event, listener) {
      return call(this, method, event, wrapperOf(checkCallback(listener, "listener")));
    });
  }
  passThrough(MessagePort, { methods: "hasRef ref unref" });
}

class MessageChannel {
  constructor() {
    const channel = call(loop, "MessageChannel");
    this.port1 = get(channel, "port1");
    this.port2 = get(channel, "port2");
  }
}

module.exports = { MessageChannel, MessageEvent, MessagePort };
