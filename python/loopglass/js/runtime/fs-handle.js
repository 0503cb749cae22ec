// What `fs.promises.open` gives.

const { coded } = require("./arguments");
const { promised } = require("./fs");
const { withNamedGaps } = require("./host");

class FileHandle {
  #fd;

  constructor(fd) {
    this.#fd = fd;
  }

  get fd() {
    return this.#fd;
  }

  #call(name, args, shape) {
    if (this.#fd < 0)
      return Promise.reject(coded(Error, "EBADF", "file closed", { syscall: name }));
    return promised(name, [this.#fd, ...args], shape);
  }

  appendFile(...args) {
    return this.#call("appendFile", args);
  }

  read(...args) {
    return this.#call("read", args, (bytesRead, buffer) => ({
      __proto__: null,
      bytesRead,
      buffer,
    }));
  }

  readFile(options) {
    return this.#call("readFile", [options]);
  }

  stat(options) {
    return this.#call("fstat", [options]);
  }

  write(...args) {
    return this.#call("write", args, (bytesWritten, buffer) => ({
      __proto__: null,
      bytesWritten,
      buffer,
    }));
  }

  writeFile(...args) {
    return this.#call("writeFile", args);
  }

  close() {
    const closing = this.#fd < 0 ? Promise.resolve() : this.#call("close", []);
    this.#fd = -1;
    return closing;
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}
withNamedGaps("filehandle", FileHandle.prototype);

module.exports = { FileHandle };
