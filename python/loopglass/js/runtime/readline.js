// Node's `readline`, for the lines of a stream. There is no terminal to edit a line in.

const { checkType, coded, refuseOptions } = require("./arguments");
const { EventEmitter } = require("./emitter");
const { withNamedGaps } = require("./host");
const { StringDecoder } = require("./text");

const MIN_CRLF_DELAY_MS = 100;

class Interface extends EventEmitter {
  #decoder = new StringDecoder("utf8");
  #rest = "";
  #returnedAt = null; // when a piece ended in "\r", whose "\n" may be in the next
  #crlfDelay;
  #answer = null;
  #prompt;
  #stopListening;

  constructor(options, output) {
    super();
    const given = options?.input ? options : { input: options, output };
    refuseOptions("readline.createInterface", given, "completer signal terminal");
    Object.assign(this, { input: checkType(given.input, "object", "input"), output: given.output });
    this.#crlfDelay = Math.max(given.crlfDelay ?? 0, MIN_CRLF_DELAY_MS);
    this.#prompt = given.prompt ?? "> ";
    const listeners = Object.entries({
      data: (chunk) => this.#receive(this.#decoder.write(chunk)),
      end: () => {
        if (this.#rest) this.emit("line", this.#rest);
        this.close();
      },
      error: (error) => this.emit("error", error),
    });
    for (const pair of listeners) this.input.on(...pair);
    this.#stopListening = () => listeners.map((pair) => this.input.removeListener(...pair));
    this.input.resume();
  }

  #receive(chunk) {
    const isSplit = this.#returnedAt !== null && Date.now() - this.#returnedAt <= this.#crlfDelay;
    const text = isSplit ? chunk.replace(/^\n/, "") : chunk;
    this.#returnedAt = chunk.endsWith("\r") ? Date.now() : null;
    const lines = text.split(/\r\n|[\n\r\u2028\u2029]/);
    lines[0] = this.#rest + lines[0];
    this.#rest = lines.pop();
    for (const line of lines) {
      const answer = this.#answer;
      this.#answer = null;
      if (answer) answer(line);
      else this.emit("line", line);
    }
  }

  question(query, ...rest) {
    if (this.closed) throw coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    this.#answer = rest.pop();
    refuseOptions("question", rest[0], "signal");
    this.resume().output?.write(query);
  }

  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  prompt() {
    this.resume().output?.write(this.#prompt);
  }

  pause() {
    return this.#setPaused(true, "pause");
  }

  resume() {
    return this.#setPaused(false, "resume");
  }

  #setPaused(isPaused, action) {
    if (Boolean(this.paused) === isPaused) return this;
    this.input[action]();
    this.paused = isPaused;
    this.emit(action);
    return this;
  }

  close() {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.#stopListening();
    this.emit("close");
  }

  [Symbol.asyncIterator]() {
    const events = EventEmitter.on(this, "line", { close: ["close"], highWaterMark: 1024 });
    const lineOf = ({ done, value }) => ({ done, value: value?.[0] });
    return { next: () => events.next().then(lineOf), return: () => events.return() };
  }
}
withNamedGaps("readline.Interface", Interface.prototype);

class PromisingInterface extends Interface {
  question(query, options) {
    return new Promise((resolve) => super.question(query, options, resolve));
  }
}

const moduleFor = (Kind) => ({ Interface: Kind, createInterface: (...args) => new Kind(...args) });
const promises = withNamedGaps("readline.promises", moduleFor(PromisingInterface));

module.exports = withNamedGaps("readline", { ...moduleFor(Interface), promises });
