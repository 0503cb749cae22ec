// Streams on files. As in Node, the open, each read or write, and the close are separate trips
// through the poll phase.

const { checkInteger, outOfRange, refuseOptions } = require("./arguments");
const { stepName } = require("./emitter");
const { runLater } = require("./fs");
const { checkFlag, modeOf, optionsOf, pathOf } = require("./fs-calls");
const { LIFE, Stream, destroyOnAbort } = require("./stream-base");
const { Input, makeReadable, whenRead } = require("./stream-input");
const { Output, afterDestroy, makeWritable } = require("./stream-output");
const { nextTick } = require("./timers");

const TRIP = Symbol("trip");

class FileStream extends Stream {
  fd = null;
  #file; // the descriptor, which outlasts `fd` by the close
  #isBusy = false;
  #afterTrip = null;

  constructor(path, options, flags) {
    super({ autoDestroy: options.autoClose ?? true, emitClose: options.emitClose ?? true });
    refuseOptions("a file stream", options, "fd flush fs");
    Object.assign(this, { path: pathOf(path), flags, mode: modeOf(options.mode) });
  }

  get pending() {
    return this.fd === null;
  }

  _open(signal) {
    this[LIFE].openWith((opened) =>
      this[TRIP]("open", "open", [this.flags, this.mode], (error, fd) => {
        opened(error);
        if (error) return;
        this.fd = this.#file = fd;
        this.emit("open", fd);
        this.emit("ready");
      }),
    );
    destroyOnAbort(this, signal);
  }

  // Calls a method of the file, in a step that is named after the listener of `event`.
  [TRIP](method, event, args, done) {
    const arrive = (error, result) => {
      this.#isBusy = false;
      const afterTrip = this.#afterTrip;
      this.#afterTrip = null;
      let failure = error;
      if (method === "write" && this.destroyed) failure ??= afterDestroy(method);
      done(failure, result);
      afterTrip?.(failure);
    };
    this.#isBusy = true;
    const target = method === "open" ? this.path : this.#file;
    const plan = { method, target, args, syscall: method };
    runLater(plan, stepName(this, event, `${method} ${this.path}`), arrive);
  }

  _close(error, done) {
    if (this.#isBusy) {
      this.#afterTrip = (failure) => this._close(error ?? failure, done);
    } else if (this.fd === null) {
      done(error);
    } else {
      this.fd = null;
      this[TRIP]("close", null, [], (failure) => done(failure ?? error));
    }
  }
}

class ReadStream extends FileStream {
  bytesRead = 0;

  constructor(path, given) {
    const options = optionsOf(given);
    super(path, options, checkFlag(options.flags ?? "r"));
    const { start, end = Infinity } = options;
    if (start !== undefined) checkInteger(start, "start");
    if (end !== Infinity) checkInteger(end, "end");
    if (start > end) throw outOfRange("start", `<= "end" (here: ${end})`, start);
    Object.assign(this, { start, end });
    this[LIFE].input = new Input(this[LIFE], options);
    this._open(options.signal);
  }

  _fetch(most) {
    const life = this[LIFE];
    const position = (this.start ?? 0) + this.bytesRead;
    const size = Math.min(most, this.end + 1 - position);
    if (size <= 0) return life.input.receiveEnd();
    const from = this.start === undefined ? null : position;
    return this[TRIP]("read", "data", [size, from], (error, bytes) => {
      if (life.isDestroyed) return;
      this.bytesRead += bytes?.length ?? 0;
      if (error) life.fail(error);
      else if (bytes.length) life.input.receive(bytes);
      else life.input.receiveEnd();
    });
  }

  close(callback) {
    if (typeof callback === "function") whenRead(this, callback);
    this.destroy();
  }
}

class WriteStream extends FileStream {
  bytesWritten = 0;

  constructor(path, given) {
    const options = optionsOf(given);
    super(path, options, checkFlag(options.flags ?? "w"));
    refuseOptions("fs.createWriteStream", options, "start", { start: 0 });
    this[LIFE].output = new Output(this[LIFE], options);
    this._open(options.signal);
  }

  _send(bytes, done) {
    this[TRIP]("write", null, [bytes, null], (error) => {
      if (!error) this.bytesWritten += bytes.length;
      done(error);
    });
  }

  close(callback) {
    if (callback && this.closed) return nextTick(callback);
    if (callback) this.on("close", callback);
    if (!this[LIFE].autoDestroy) this.on("finish", () => this.destroy());
    return void this.end();
  }
}

module.exports = { ReadStream: makeReadable(ReadStream), WriteStream: makeWritable(WriteStream) };
