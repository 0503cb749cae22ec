// The writing side of a stream. The stream's `_send(bytes, done)` gets one batch at a time. If it
// has a `_shut(done)`, that follows the last batch.

const { checkInteger, coded, wrongType } = require("./arguments");
const { named } = require("./bridge");
const { HIGH_WATER_BYTES, LIFE, mixIn, tickFor } = require("./stream-base");
const { TEXT_OR_BYTES, checkEncoding, toBytes } = require("./text");
const { nextTick } = require("./timers");

const afterEnd = () => coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end");
const afterDestroy = (method) =>
  coded(Error, "ERR_STREAM_DESTROYED", `Cannot call ${method} after a stream was destroyed`);

function chunkOf(data, encoding) {
  if (typeof data === "string" || ArrayBuffer.isView(data)) return toBytes(data, encoding);
  if (data === null) {
    throw coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");
  }
  throw wrongType("chunk", TEXT_OR_BYTES, data);
}

// From `(data, encoding, callback)`, where the callback may come sooner.
function writeArguments(args) {
  if (args.length === 1 && typeof args[0] !== "function") return args;
  const at = args.findIndex((one) => typeof one === "function");
  const [data, encoding] = at < 0 ? args : args.slice(0, at);
  return [data, encoding === "buffer" ? undefined : encoding, args[at]];
}

class Output {
  parts = []; // written, and not yet sent off
  callbacks = []; // of those writes
  size = 0;
  corks = 0;
  unanswered = 0; // batches, and the end, whose callbacks have yet to be called
  isSending = false;
  owesDrain = false;
  isEnding = false;
  isShut = false;
  isFinished = false;
  endCallbacks = [];

  constructor(life, { highWaterMark, encoding }) {
    this.life = life;
    this.stream = life.stream;
    this.limit = checkInteger(highWaterMark ?? HIGH_WATER_BYTES, "options.highWaterMark");
    this.encoding = checkEncoding(encoding);
  }

  opened() {
    this.sendWaiting();
    this.finishIfDone(false);
  }

  // Gives an error if it is too late, and otherwise whether there is room for more.
  write(data, encoding, callback) {
    const { life } = this;
    const bytes = chunkOf(data, encoding ?? this.encoding);
    const refusal = this.isEnding ? afterEnd() : life.isDestroyed && afterDestroy("write");
    if (refusal) {
      if (callback) nextTick(callback, refusal);
      life.fail(refusal, true);
      return refusal;
    }
    this.size += bytes.length;
    this.parts.push(bytes);
    if (callback) this.callbacks.push(callback);
    this.sendWaiting();
    const hasRoom = this.size < this.limit || !this.size;
    this.owesDrain ||= !hasRoom;
    return hasRoom && !life.error && !life.isDestroyed;
  }

  sendWaiting() {
    const { life } = this;
    const { parts, callbacks } = this;
    if (!parts.length) return;
    if (this.isSending || this.corks || !life.isOpen || life.error || life.isDestroyed) return;
    this.parts = [];
    this.callbacks = [];
    const bytes = parts.length > 1 ? require("./buffer").Buffer.concat(parts) : parts[0];
    let isAtOnce = true;
    this.isSending = true;
    this.unanswered++;
    this.stream._send(bytes, (error) => this.sent(bytes.length, callbacks, error, isAtOnce));
    isAtOnce = false;
  }

  sent(size, callbacks, error, isAtOnce) {
    this.isSending = false;
    this.size -= size;
    if (error) this.life.error ??= error;
    else this.sendWaiting();
    const isHeard = error || callbacks.length || this.owesDrain || this.life.isDestroyed;
    if (!isHeard) {
      this.unanswered--;
      if (this.isEnding) this.finishIfDone(true);
      return;
    }
    const answer = () => {
      if (this.owesDrain && !this.size && !this.isEnding && !this.life.isDestroyed && !error) {
        this.owesDrain = false;
        this.stream.emit("drain");
      }
      this.unanswered--;
      for (const callback of callbacks) callback(error ?? this.life.error);
      if (error || this.life.isDestroyed) this.failWaiting();
      if (error) this.life.fail(error);
      else this.finishIfDone(true);
    };
    if (isAtOnce) nextTick(named(callbacks[0] ?? "written", answer));
    else answer();
  }

  failWaiting() {
    if (this.isSending) return;
    this.parts = [];
    this.size = 0;
    for (const callback of this.callbacks.splice(0))
      callback(this.life.error ?? afterDestroy("write"));
    for (const callback of this.endCallbacks.splice(0)) {
      callback(this.life.error ?? afterDestroy("end"));
    }
  }

  destroying() {
    if (this.parts.length || this.endCallbacks.length) {
      this.life.tick("drop writes", () => this.failWaiting());
    }
  }

  end(data, encoding, callback) {
    const { life } = this;
    let refusal = data == null ? null : this.write(data, encoding);
    if (!(refusal instanceof Error)) refusal = null;
    this.corks = 0;
    this.sendWaiting();
    if (!refusal && !life.error && !this.isEnding) {
      this.isEnding = true;
      this.finishIfDone(true);
    } else if (!refusal && this.isFinished) {
      const message = "Cannot call end after a stream was finished";
      refusal = coded(Error, "ERR_STREAM_ALREADY_FINISHED", message);
    } else if (!refusal && life.isDestroyed) {
      refusal = afterDestroy("end");
    }
    if (!callback) return;
    if (refusal || life.error) nextTick(callback, refusal ?? life.error);
    else this.endCallbacks.push(callback);
  }

  canFinish() {
    const { life } = this;
    const isBusy = this.isSending || this.parts.length || !life.isOpen;
    return this.isEnding && !(isBusy || this.isFinished || life.isDestroyed || life.error);
  }

  finishIfDone(waitsForTick) {
    if (!this.canFinish()) return;
    const finishSoon = (isCertain) =>
      tickFor(this.stream, "finish", () => {
        this.unanswered--;
        if (isCertain || this.canFinish()) this.finish();
      });
    if (this.stream._shut && !this.isShut) {
      this.isShut = true;
      this.unanswered++;
      this.stream._shut(() => this.canFinish() && finishSoon(true));
    }
    if (this.unanswered) return;
    if (!waitsForTick) return void this.finish();
    this.unanswered++;
    finishSoon(false);
  }

  finish() {
    this.isFinished = true;
    for (const callback of this.endCallbacks.splice(0)) callback(null);
    this.stream.emit("finish");
    this.life.destroyIfDone();
  }
}

class Methods {
  write(...args) {
    const given = writeArguments(args);
    return this[LIFE].output.write(given[0], given[1], given[2]) === true;
  }

  end(...args) {
    this[LIFE].output.end(...writeArguments(args));
    return this;
  }

  cork() {
    this[LIFE].output.corks++;
  }

  uncork() {
    const { output } = this[LIFE];
    if (output.corks) output.corks--;
    output.sendWaiting();
  }

  setDefaultEncoding(encoding) {
    this[LIFE].output.encoding = checkEncoding(encoding);
    return this;
  }
}

// Gives a class of streams the methods of Node's `Writable`.
const makeWritable = (Kind) =>
  mixIn(Kind, Methods, {
    writable: (life) => !(life.isDestroyed || life.error || life.output.isEnding),
    writableCorked: ({ output }) => output.corks,
    writableEnded: ({ output }) => output.isEnding,
    writableFinished: ({ output }) => output.isFinished,
    writableHighWaterMark: ({ output }) => output.limit,
    writableLength: ({ output }) => output.size,
    writableNeedDrain: ({ isDestroyed, output }) =>
      output.owesDrain && !output.isEnding && !isDestroyed,
  });

module.exports = { Output, afterDestroy, afterEnd, chunkOf, makeWritable, writeArguments };
