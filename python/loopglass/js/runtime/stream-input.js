// The reading side of a stream. The stream's `_fetch(size)` is asked for more, and answers, at
// once or later, with `input.receive(bytes)` or `input.receiveEnd()`.

const { abortError, checkInteger, coded } = require("./arguments");
const { Buffer } = require("./buffer");
const { EventEmitter } = require("./emitter");
const { capability } = require("./promise");
const { HIGH_WATER_BYTES, LIFE, mixIn, tickFor } = require("./stream-base");
const { StringDecoder } = require("./text");

const { on, removeListener } = EventEmitter.prototype;

class Input {
  chunks = [];
  size = 0;
  decoder = null;
  flowing = null; // until the program pauses or resumes
  isFetching = false;
  isInsideFetch = true; // what comes before the first fetch waits, like what comes during one
  isEnded = false;
  hasEmittedEnd = false;
  owesReadable = false; // the next chunk is to be announced
  isAnnouncing = false;
  isPulled = false; // by a listener for "readable"
  willResume = false;
  willFetch = false;
  pipes = new Set(); // their targets
  fullTargets = new Set();

  constructor(life, { highWaterMark, encoding }) {
    this.life = life;
    this.stream = life.stream;
    this.limit = checkInteger(highWaterMark ?? HIGH_WATER_BYTES, "options.highWaterMark");
    if (encoding) this.decoder = new StringDecoder(encoding);
  }

  opened() {
    if (this.owesReadable) this.fetchAhead();
  }

  keep(chunk) {
    if (!chunk.length) return;
    this.chunks.push(chunk);
    this.size += chunk.length;
  }

  // Gives whether there is room for more. `comesUnasked`: so will the next bytes, as on a socket.
  receive(bytes, comesUnasked = false) {
    this.isFetching = false;
    if (this.life.isDestroyed) return false;
    const chunk = this.decoder ? this.decoder.write(bytes) : bytes;
    const goesStraight = this.flowing && !this.size && !this.isInsideFetch;
    if (chunk.length && goesStraight && this.stream.listenerCount("data")) {
      this.stream.emit("data", chunk);
    } else if (chunk.length) {
      this.keep(chunk);
      if (this.owesReadable) this.announceSoon();
    }
    if (comesUnasked && goesStraight && !this.size) this.isFetching = this.owesReadable = true;
    else this.fetchAhead();
    return this.size < this.limit || !this.size;
  }

  receiveEnd() {
    this.isFetching = false;
    if (this.isEnded) return;
    this.keep(this.decoder?.end() ?? "");
    this.isEnded = true;
    if (this.isInsideFetch) this.announceSoon();
    else this.announce();
  }

  announceSoon() {
    this.owesReadable = false;
    if (!this.isAnnouncing) tickFor(this.stream, "readable", () => this.announce());
    this.isAnnouncing = true;
  }

  announce() {
    if (!this.life.isDestroyed && !this.life.error && (this.size || this.isEnded)) {
      this.stream.emit("readable");
      this.isAnnouncing = false;
    }
    this.owesReadable = !this.flowing && !this.isEnded && this.size <= this.limit;
    this.flow();
  }

  flow() {
    while (this.flowing && this.read() !== null);
  }

  fetchAhead() {
    if (this.willFetch || this.isFetching || !this.life.isOpen) return;
    this.willFetch = true;
    this.life.tick("read ahead", () => {
      const hasRoom = this.size < this.limit || (this.flowing && !this.size);
      if (hasRoom && !this.isEnded && !this.isFetching) this.read(0);
      this.willFetch = false;
    });
  }

  available(wanted) {
    if (wanted !== undefined) return wanted <= this.size ? wanted : this.isEnded ? this.size : 0;
    return this.size && (this.flowing || !this.decoder) ? this.chunks[0].length : this.size;
  }

  take(count) {
    this.size -= count;
    if (count === this.chunks[0].length) return this.chunks.shift();
    const parts = [];
    for (let left = count; left; left -= parts.at(-1).length) {
      const [first] = this.chunks;
      parts.push(first.slice(0, left));
      if (first.length > left) this.chunks[0] = first.slice(left);
      else this.chunks.shift();
    }
    return this.decoder ? parts.join("") : Buffer.concat(parts);
  }

  // `read(0)` takes nothing, but keeps things moving.
  read(wanted) {
    const { life } = this;
    if (wanted > this.limit) this.limit = 2 ** Math.ceil(Math.log2(wanted));
    if (wanted !== 0) this.isAnnouncing = false;
    if (this.isEnded && !this.size) return this.endSoon();
    if (wanted === 0 && this.owesReadable && (this.isEnded || this.size >= (this.limit || 1))) {
      this.announceSoon();
      return null;
    }
    const left = this.size - this.available(wanted);
    const canFetch =
      life.isOpen && !(this.isEnded || this.isFetching || life.isDestroyed || life.error);
    if (canFetch && (this.owesReadable || !this.size || left < this.limit)) {
      this.isFetching = this.isInsideFetch = true;
      this.owesReadable ||= !this.size;
      this.stream._fetch(this.limit);
      this.isInsideFetch = false;
    }
    const count = this.available(wanted);
    const chunk = count ? this.take(count) : null;
    if (!count) this.owesReadable ||= this.size <= this.limit;
    if (!this.size && !this.isEnded) this.owesReadable = true;
    if (!this.size && this.isEnded && wanted !== count) this.endSoon();
    if (count && !life.hasEmittedError && !life.hasEmittedClose) this.stream.emit("data", chunk);
    return chunk;
  }

  endSoon() {
    const { life, stream } = this;
    const end = () => {
      if (life.error || life.hasEmittedClose || this.hasEmittedEnd || this.size) return;
      this.hasEmittedEnd = true;
      stream.emit("end");
      if (!stream.writable || stream.allowHalfOpen !== false) life.destroyIfDone();
      else life.tick("end own side", () => stream.writable && stream.end());
    };
    if (!this.hasEmittedEnd) tickFor(stream, "end", end);
    return null;
  }

  resume() {
    if (this.flowing) return;
    this.flowing = !this.isPulled;
    if (this.willResume) return;
    this.willResume = true;
    this.life.tick("resume", () => {
      if (!this.isFetching) this.read(0);
      this.willResume = false;
      this.stream.emit("resume");
      this.flow();
      if (this.flowing && !this.isFetching) this.read(0);
    });
  }

  startPulling() {
    if (this.hasEmittedEnd || this.isPulled) return;
    Object.assign(this, {
      isPulled: true,
      owesReadable: true,
      flowing: false,
      isAnnouncing: false,
    });
    if (this.size) this.announceSoon();
    else if (!this.isFetching) this.life.tick("read", () => this.read(0));
  }

  stopPulling() {
    this.isPulled = this.stream.listenerCount("readable") > 0;
    if (this.stream.listenerCount("data")) this.resume();
    else if (!this.isPulled) this.flowing = null;
  }
}

// Calls `done` once the input is over: with an error, unless it was read to its end.
function whenRead(stream, done) {
  const life = stream[LIFE];
  let isDone = false;
  const finish = (error) => {
    if (isDone) return;
    isDone = true;
    done(error);
  };
  const closed = () => {
    const early = () => coded(Error, "ERR_STREAM_PREMATURE_CLOSE", "Premature close");
    finish(life.error ?? (life.input.hasEmittedEnd ? undefined : early()));
  };
  const waitsForClose = life.autoDestroy && life.emitClose;
  stream.on("error", finish).on("close", closed);
  stream.on("end", () => (waitsForClose && !life.isDestroyed) || finish());
  if (life.isClosed || (life.input.hasEmittedEnd && !waitsForClose)) life.tick("closed", closed);
}

function connect(source, target, ends) {
  const { input } = source[LIFE];
  const listening = [];
  const listen = (emitter, event, listener, how = "on") => {
    emitter[how](event, listener);
    listening.push(() => emitter.removeListener(event, listener));
  };
  const drain = () => {
    input.fullTargets.delete(target);
    if (!input.fullTargets.size && source.listenerCount("data")) source.resume();
  };
  const wait = () => {
    if (!input.pipes.has(target)) return;
    input.fullTargets.add(target);
    source.pause();
  };
  const pipe = (chunk) => target.write(chunk) === false && wait();
  const unpipe = () => source.unpipe(target);
  const end = () => (ends ? target.end() : unpipe());
  const fail = (error) => {
    unpipe();
    if (!target.listenerCount("error")) throw error;
  };
  const undo = (which) => {
    if (which !== source) return;
    for (const stop of listening) stop();
    if (input.fullTargets.has(target)) drain();
  };
  input.pipes.add(target);
  listen(target, "unpipe", undo);
  if (input.hasEmittedEnd) input.life.tick("pipe", end);
  else listen(source, "end", end);
  listen(source, "data", pipe);
  listen(target, "drain", drain);
  listen(target, "error", fail, "prependListener");
  for (const event of ["close", "finish"]) listen(target, event, unpipe);
  target.emit("pipe", source);
  if (target.writableNeedDrain) wait();
  else source.resume();
}

class Methods {
  on(event, listener) {
    const { input } = this[LIFE];
    on.call(this, event, listener);
    if (event === "data" && input.flowing !== false) this.resume();
    if (event === "readable") input.startPulling();
    return this;
  }

  removeListener(event, listener) {
    removeListener.call(this, event, listener);
    if (event === "readable") this[LIFE].tick("unlisten", () => this[LIFE].input.stopPulling());
    return this;
  }

  read(size) {
    return this[LIFE].input.read(size == null ? undefined : Math.max(0, Number.parseInt(size, 10)));
  }

  pause() {
    const { input } = this[LIFE];
    if (input.flowing === false || this.destroyed) return this;
    input.flowing = false;
    this.emit("pause");
    return this;
  }

  resume() {
    if (!this.destroyed) this[LIFE].input.resume();
    return this;
  }

  isPaused() {
    return this[LIFE].input.flowing === false;
  }

  setEncoding(encoding) {
    const { input } = this[LIFE];
    const decoder = new StringDecoder(encoding);
    const text = input.chunks.map((chunk) => decoder.write(chunk)).join("");
    Object.assign(input, { decoder, chunks: [], size: 0 }).keep(text);
    return this;
  }

  pipe(target, { end = true } = {}) {
    connect(this, target, end && !target._isStdio);
    return target;
  }

  unpipe(target) {
    const { pipes } = this[LIFE].input;
    const targets = Array.from(pipes).filter((one) => !target || one === target);
    for (const one of targets) pipes.delete(one);
    if (targets.length && !pipes.size) this.pause();
    for (const one of targets) one.emit("unpipe", this);
    return this;
  }

  async *[Symbol.asyncIterator]() {
    let more = null;
    let ending = null;
    const wake = () => more?.resolve();
    this.on("readable", wake);
    whenRead(this, (error) => {
      ending = { error };
      wake();
    });
    try {
      for (;;) {
        const chunk = this.destroyed ? null : this.read();
        if (chunk !== null) {
          yield chunk;
        } else if (ending) {
          if (ending.error) throw ending.error;
          return;
        } else {
          more = capability();
          await more.promise;
        }
      }
    } finally {
      const isDone = this.readableEnded && !this.writable;
      if (!ending || this[LIFE].autoDestroy) this.destroy(isDone ? null : abortError());
    }
  }
}
Object.assign(Methods.prototype, {
  addListener: Methods.prototype.on,
  off: Methods.prototype.removeListener,
});

// Gives a class of streams the methods of Node's `Readable`.
const makeReadable = (Kind) =>
  mixIn(Kind, Methods, {
    readable: (life) => !(life.isDestroyed || life.hasEmittedError || life.input.hasEmittedEnd),
    readableEncoding: ({ input }) => input.decoder?.encoding ?? null,
    readableEnded: ({ input }) => input.hasEmittedEnd,
    readableFlowing: ({ input }) => input.flowing,
    readableHighWaterMark: ({ input }) => input.limit,
    readableLength: ({ input }) => input.size,
  });

module.exports = { Input, makeReadable, whenRead };
