// Node's `fs` and `fs/promises`, as far as `loop.fs` goes.

const { call, get, helpers, keywords, loop, named } = require("./bridge");
const { toBytes, toText } = require("./text");
const { checkCallback, unsupported, withNamedGaps } = require("./host");
const { capability } = require("./promise");
const { Stream } = require("./relay");

const files = get(loop, "fs");

function pathOf(path) {
  if (typeof path === "string") return path;
  if (path?.protocol === "file:") return decodeURIComponent(path.pathname);
  const message = `The "path" argument must be of type string. Received ${typeof path}`;
  throw Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_TYPE" });
}

function optionsOf(given, ...known) {
  const options = typeof given === "string" ? { encoding: given } : { ...given };
  const other = Object.keys(options).find((name) => name !== "encoding" && !known.includes(name));
  if (other) throw unsupported(`The option '${other}' of a file operation`);
  return options;
}

function appends(flag = "w") {
  if (!/^[aw]$/.test(flag)) throw unsupported(`The file flag '${flag}'`);
  return flag === "a";
}

class Stats {
  constructor(stat) {
    this.mode = get(stat, "st_mode");
    this.size = get(stat, "st_size");
    this.mtimeMs = get(stat, "st_mtime") * 1000;
    this.mtime = new Date(this.mtimeMs);
  }

  isFile() {
    return (this.mode & 0o170000) === 0o100000;
  }

  isDirectory() {
    return (this.mode & 0o170000) === 0o040000;
  }
}

function writing(defaultFlag) {
  return (path, data, given) => {
    const { encoding, flag = defaultFlag } = optionsOf(given, "flag");
    const method = appends(flag) ? "append_file" : "write_file";
    return { method, args: [path, toBytes(data, encoding)], convert: () => undefined };
  };
}

// Each describes a call on `loop.fs`.
const OPERATIONS = {
  appendFile: writing("a"),
  readFile(path, given) {
    const { encoding } = optionsOf(given);
    const convert = (bytes) => (encoding ? toText(bytes, encoding) : bytes);
    return { method: "read_file", args: [path], convert };
  },
  stat: (path) => ({ method: "stat", args: [path], convert: (stat) => new Stats(stat) }),
  writeFile: writing("w"),
};

function withSyscall(error, syscall) {
  const message = error.message.replace(", '", `, ${syscall} '`);
  return Object.assign(error, { message, syscall });
}

function start(name, [path, ...rest], model, done) {
  const { method, args, convert } = OPERATIONS[name](pathOf(path), ...rest);
  const callback = named(model, (error, result) => {
    if (!error) return void done(null, convert(result));
    done(withSyscall(error, name === "stat" ? name : "open"));
  });
  call(files, method, ...args, keywords({ callback }));
}

class ReadStream extends Stream {
  close(callback) {
    if (callback) this.once("close", () => callback());
    this.destroy();
  }
}

class WriteStream extends Stream {
  close(callback) {
    if (callback) this.once("close", () => callback());
    this.end();
  }
}

const promises = {};
const fs = {
  promises,
  readFileSync(path, given) {
    const { args, convert } = OPERATIONS.readFile(pathOf(path), given);
    try {
      return convert(call(helpers, "read_now", ...args));
    } catch (error) {
      throw error.errno ? withSyscall(error, "open") : error;
    }
  },
  createReadStream(path, given) {
    const { encoding } = optionsOf(given);
    const stream = new ReadStream(call(files, "read_stream", pathOf(path)));
    return encoding ? stream.setEncoding(encoding) : stream;
  },
  createWriteStream(path, given) {
    const append = appends(optionsOf(given, "flags").flags);
    return new WriteStream(call(files, "write_stream", pathOf(path), keywords({ append })));
  },
};
for (const name of Object.keys(OPERATIONS)) {
  fs[name] = (...args) => {
    const callback = checkCallback(args.pop(), "cb");
    start(name, args, callback, callback);
  };
  promises[name] = (...args) => {
    const { promise, resolve, reject } = capability();
    const settle = (error, result) => (error ? reject(error) : resolve(result));
    try {
      start(name, args, `${name} ${args[0]}`, settle);
    } catch (error) {
      reject(error);
    }
    return promise;
  };
}
withNamedGaps("fs.promises", promises, true);

module.exports = { fs: withNamedGaps("fs", fs, true) };
