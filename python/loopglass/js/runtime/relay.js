// Node's emitters and streams, in front of the package's own.

const { adopt, call, named, reason } = require("./bridge");
const { StringDecoder, toBytes } = require("./text");
const { EventEmitter, WATCHED } = require("./emitter");
const { passThrough } = require("./fronts");
const { define, unsupported } = require("./host");

const RELAYS = Symbol("relays");
const DECODE = Symbol("decode");

function refuseMissing(emitter, event, listener) {
  if (!listener || !emitter.constructor.missing.includes(event)) return;
  emitter.off(event, listener);
  throw unsupported(`The '${event}' event`);
}

// Python hears of a listener only once there is one, because that is what makes data flow and
// what makes an error handled.
class Relay extends EventEmitter {
  static missing = []; // events that Node would emit

  [WATCHED](event, listener) {
    refuseMissing(this, event, listener);
    if (!this.constructor.relayed.includes(event)) return;
    const relays = this[RELAYS] ?? define(this, RELAYS, new Map());
    if (listener) {
      relays.set(
        event,
        named(listener, (...heard) => void this.relay(event, ...heard)),
      );
    }
    call(this, listener ? "on" : "off", event, relays.get(event));
  }

  relay(event, ...heard) {
    this.emit(event, ...heard);
  }
}

// Python holds the listeners and they hold their front, so neither collector would free the pair.
function release(relay) {
  for (const [event, callback] of relay[RELAYS] ?? []) call(relay, "off", event, callback);
}

class Readable extends Relay {
  static relayed = ["close", "data", "end", "error", "open"];
  static missing = ["aborted", "lookup", "pause", "pipe", "readable", "ready", "resume", "unpipe"];

  relay(event, ...heard) {
    if (event === "data") this.emit(event, this[DECODE]?.(heard[0]) ?? heard[0]);
    else this.emit(event, ...heard);
  }

  setEncoding(encoding) {
    const decoder = new StringDecoder(encoding);
    define(this, DECODE, (bytes) => decoder.write(bytes));
    return this;
  }

  pause() {
    call(this, "pause");
    return this;
  }

  resume() {
    call(this, "resume");
    return this;
  }

  pipe(target, { end = true } = {}) {
    const pipe = (chunk) => {
      if (target.write(chunk) !== false) return;
      this.pause();
      target.once("drain", () => this.resume());
    };
    this.on("data", pipe);
    if (end && target instanceof Relay) this.once("end", () => target.end());
    return target;
  }

  [Symbol.asyncIterator]() {
    const resultOf = (chunk) =>
      chunk.length ? { value: this[DECODE]?.(chunk) ?? chunk, done: false } : { done: true };
    const readFailed = (error) => {
      throw error.cause ?? error;
    };
    return {
      next: () => call(this, "read").then(named("chunk", resultOf), readFailed),
      return: () => {
        this.destroy?.();
        return { done: true };
      },
    };
  }
}

// A file or socket.
class Stream extends Readable {
  static relayed = ["connect", "data", "drain", "end", "error", "finish", "open"];

  constructor(stream) {
    super();
    adopt(this, stream);
    const close = (hadError) => {
      release(this);
      this.emit("close", hadError);
    };
    call(this, "once", "close", close);
  }

  write(data, ...rest) {
    if (typeof rest.at(-1) === "function") throw unsupported("A callback for a stream's write");
    return call(this, "write", toBytes(data, rest[0]));
  }

  end(...args) {
    if (typeof args.at(-1) === "function") this.once("finish", args.pop());
    if (args[0] != null) this.write(...args);
    return call(this, "end");
  }

  destroy(error) {
    return call(this, "destroy", error === undefined ? null : reason(error));
  }
}
passThrough(Stream, { properties: "destroyed" });

module.exports = { Readable, Relay, Stream, refuseMissing, release };
