// `process.stdout` and `process.stderr`. Each is synchronous, like Node's on a file or terminal.

const { call, helpers } = require("./bridge");
const { write } = require("./console");
const { withNamedGaps } = require("./host");
const { LIFE, Stream } = require("./stream-base");
const { Output, makeWritable } = require("./stream-output");
const { StringDecoder } = require("./text");

class StandardStream extends Stream {
  _isStdio = true; // so that a pipe does not end it
  #decoder = new StringDecoder("utf8");

  constructor(fd) {
    super();
    this.fd = fd;
    this[LIFE].output = new Output(this[LIFE], {});
  }

  _send(bytes, done) {
    const isError = this.fd === 2;
    if (!call(helpers, "write_bytes", bytes, isError)) write(this.#decoder.write(bytes), isError);
    done(null);
  }

  _close(error, done) {
    done(error);
  }
}
makeWritable(StandardStream);

// Plain text, which is nearly all that is written, need not become bytes and text again.
const { write: writeAnything } = StandardStream.prototype;
StandardStream.prototype.write = function (...args) {
  const isPlain = args.length === 1 && typeof args[0] === "string";
  const { corks, encoding } = this[LIFE].output;
  if (!isPlain || corks || encoding !== "utf8" || !this.writable)
    return writeAnything.apply(this, args);
  write(args[0], this.fd === 2);
  return true;
};

const standardStream = (fd) =>
  withNamedGaps(fd === 2 ? "process.stderr" : "process.stdout", new StandardStream(fd));

module.exports = { standardStream };
