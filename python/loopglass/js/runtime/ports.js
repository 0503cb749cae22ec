// `MessageChannel`. A message crosses as the text of its structured clone.

const { call, get, loop, named } = require("./bridge");
const { pack, unpackWithPorts } = require("./clone");
const { Event, EventTarget, defineHandlers } = require("./events");
const { passThrough, wrappers } = require("./fronts");
const { checkCallback, define, isNode } = require("./host");

// ---- Transferred ports ----
// Within one loop a message holds the port's number, and the port itself is handed over.

const travellers = [];
const numbers = new WeakMap();

function numberOf(port) {
  if (!numbers.has(port)) numbers.set(port, travellers.push(port) - 1);
  return numbers.get(port);
}

const packHere = (value, transfer) => pack(value, transfer, numberOf);
const portWith = (number) => travellers[number];
const unpackHere = (text) => unpackWithPorts(text, portWith);

// A port can't leave its loop. So between a page and its worker it stays behind, and passes its
// messages on to a new port on the other side.
class Relay {
  #send;
  #ends = new Map();
  #count = 0;

  constructor(send) {
    this.#send = send;
  }

  get hasPorts() {
    return this.#ends.size > 0;
  }

  // Each side numbers its own, and a number changes its sign on the way.
  pack(value, transfer) {
    return pack(value, transfer, (port) => this.#join(port, ++this.#count));
  }

  unpack(text) {
    return unpackWithPorts(text, (number) => {
      const { port1, port2 } = new MessageChannel();
      this.#join(port1, -number);
      return port2;
    });
  }

  #join(port, number) {
    this.#ends.set(number, port);
    port.onmessage = named("transferred port", ({ data, ports }) =>
      this.#send(`>${number} ${this.pack(data, ports)}`),
    );
    return number;
  }

  // Whether the message was for a port.
  passOn(text) {
    if (text[0] !== ">") return false;
    const space = text.indexOf(" ");
    const [data, ...ports] = this.unpack(text.slice(space + 1));
    this.#ends.get(-text.slice(1, space)).postMessage(data, ports);
    return true;
  }
}

// Takes a message's value, followed by its ports.
function messageEvent([data, ...ports], options) {
  const event = new MessageEvent("message", { ...options, ports });
  define(event, "data", data);
  return event;
}

class MessageEvent extends Event {
  constructor(type, options) {
    super(type, options);
    const { data = null, lastEventId = "", origin = "", ports = [], source = null } = options ?? {};
    define(this, "data", data);
    define(this, "ports", ports);
    Object.assign(this, { lastEventId, origin, source });
  }

  get data() {
    return opened(this).data;
  }

  get ports() {
    return opened(this).ports;
  }
}

function opened(event) {
  const [data, ...ports] = unpackHere(get(event, "data"));
  define(event, "data", data);
  define(event, "ports", ports);
  return event;
}
passThrough(MessageEvent, { python: "MessageEvent" });

class MessagePort extends EventTarget {
  postMessage(value, transfer) {
    call(this, "post_message", packHere(value, transfer));
  }
}
define(MessagePort.prototype, Symbol.toStringTag, "MessagePort");
passThrough(MessagePort, { python: "MessagePort", methods: "close start" });
defineHandlers(MessagePort.prototype, "message messageerror", (port) => port.start());

if (isNode) {
  const wrapperOf = wrappers((listener) =>
    named(
      listener,
      (heard) => void listener(typeof heard === "string" ? unpackHere(heard)[0] : heard),
    ),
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

module.exports = {
  MessageChannel,
  MessageEvent,
  MessagePort,
  Relay,
  messageEvent,
  packHere,
  unpackHere,
};
