// What `fs.promises.open` gives.

const { coded } = require("./arguments");
const { promised } = require("./fs");
const { define, withNamedGaps } = require("./host");

class FileHandle {
  #fd;

  constructor(fd) {
    this.#fd = fd;
  }

  get fd() {
    return this.#fd;
  }

  #call(name, args) {
    if (this.#fd < 0)
      return Promise.reject(coded(Error, "EBADF", "file closed", { syscall: name }));
    return promised(name, [this.#fd, ...args], { __proto__: null });
  }

  static {
    for (const name of ["appendFile", "fstat", "read", "readFile", "write", "writeFile"]) {
      define(FileHandle.prototype, name === "fstat" ? "stat" : name, function (...args) {
        return this.#call(name, args);
      });
    }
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
