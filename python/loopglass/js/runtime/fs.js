// Node's `fs` and `fs/promises`, as far as `loop.fs` goes.

const { abortError, checkSignal, refuseOptions, wrongType, wrongValue } = require("./arguments");
const { call, get, helpers, keywords, loop, named } = require("./bridge");
const { checkCallback, settings, unsupported, withNamedGaps } = require("./host");
const { inContext } = require("./jobs");
const { capability } = require("./promise");
const { encodingNamed, toBytes, toText } = require("./text");

const files = get(loop, "fs");
const USUAL_MODE = 0o666;
// Where Node's words for an error are not the system's.
const WORDS = { EEXIST: "file already exists", EISDIR: "illegal operation on a directory" };

function pathOf(given) {
  let path = given instanceof Uint8Array ? toText(given) : given;
  if (given?.protocol === "file:") path = require("./file-urls").pathOfUrl(given);
  if (typeof path === "number") throw unsupported("A file descriptor in place of a path");
  if (typeof path !== "string") {
    throw wrongType("path", "of type string or an instance of Buffer or URL", path);
  }
  if (path.includes("\0")) throw wrongValue("path", path, "must be without null bytes");
  return path;
}

function optionsOf(given) {
  if (given != null && !/string|object|function/.test(typeof given)) {
    throw wrongType("options", "one of type string or object", given);
  }
  const options = typeof given === "string" ? { encoding: given } : { ...given };
  if (options.encoding && options.encoding !== "buffer" && !encodingNamed(options.encoding)) {
    throw wrongValue("encoding", options.encoding, "is invalid encoding");
  }
  checkSignal(options.signal);
  return options;
}

function checkFlag(flag, ...known) {
  if (known.includes(flag)) return flag;
  throw unsupported(`The file flag '${flag}'`);
}

// Words an error of the package's as Node would.
function systemError(error, syscall) {
  if (!error.errno) return error;
  const words = WORDS[error.code] ?? /: (.*?)(, '|$)/s.exec(error.message)[1];
  error.message = `${error.code}: ${words}, ${syscall}${error.path ? ` '${error.path}'` : ""}`;
  return Object.assign(error, { syscall });
}

const FILE_TYPES = { FIFO: 1, CharacterDevice: 2, Directory: 4, BlockDevice: 6, File: 8 };
Object.assign(FILE_TYPES, { SymbolicLink: 10, Socket: 12 });
const TIMES = ["atime", "mtime", "ctime"];

class Stats {
  constructor(stat) {
    for (const name of ["dev", "mode", "nlink", "uid", "gid", "ino", "size"]) {
      this[name] = get(stat, `st_${name}`);
    }
    // A file in a simulation's memory has no inode, and its times are on the loop's clock.
    const origin = this.ino ? 0 : settings.timeOrigin;
    for (const name of TIMES) this[`${name}Ms`] = origin + get(stat, `st_${name}`) * 1000;
  }
}
for (const [name, type] of Object.entries(FILE_TYPES)) {
  Stats.prototype[`is${name}`] = function () {
    return this.mode >> 12 === type;
  };
}
for (const name of TIMES) {
  Object.defineProperty(Stats.prototype, name, {
    get() {
      return new Date(Math.round(this[`${name}Ms`]));
    },
  });
}
withNamedGaps("stats", Stats.prototype);

function writing(name, usualFlag) {
  return (data, given) => {
    const options = optionsOf(given);
    refuseOptions(`fs.${name}`, options, "flush mode", { mode: USUAL_MODE });
    const appends = checkFlag(options.flag ?? usualFlag, "a", "w") === "a";
    const args = [toBytes(data, options.encoding)];
    const syscall = (error) => (/ENOSPC|EFBIG|EIO/.test(error.code) ? "write" : "open");
    return {
      method: appends ? "append_file" : "write_file",
      args,
      signal: options.signal,
      syscall,
    };
  };
}

// From the arguments after the path, each describes a call on `loop.fs`.
const OPERATIONS = {
  appendFile: writing("appendFile", "a"),
  readFile(given) {
    const { encoding, flag, signal, ...others } = optionsOf(given);
    refuseOptions("fs.readFile", others, "buffer");
    checkFlag(flag ?? "r", "r", "rs");
    const convert = (bytes) =>
      encoding && encoding !== "buffer" ? toText(bytes, encoding) : bytes;
    const syscall = (error) => (error.code === "EISDIR" ? "read" : "open");
    return { method: "read_file", convert, signal, syscall };
  },
  stat(given) {
    refuseOptions("fs.stat", given, "bigint throwIfNoEntry", { throwIfNoEntry: true });
    const signal = checkSignal(given?.signal);
    return { method: "stat", convert: (stat) => new Stats(stat), signal, syscall: () => "stat" };
  },
  writeFile: writing("writeFile", "w"),
};

function start(name, [given, ...rest], model, done) {
  const path = pathOf(given);
  const { method, args = [], convert, signal, syscall } = OPERATIONS[name](...rest);
  if (signal?.aborted) return void done(abortError(signal));
  const arrive = inContext((error, result) => {
    if (error) done(systemError(error, syscall(error)));
    else if (signal?.aborted) done(abortError(signal));
    else if (convert) done(null, convert(result));
    else done(null);
  });
  call(files, method, path, ...args, keywords({ callback: named(model, arrive) }));
}

const streams = () => require("./fs-streams");
const promises = {};
const fs = {
  Stats,
  promises,
  readFileSync(path, given) {
    const { convert, syscall } = OPERATIONS.readFile(given);
    try {
      return convert(call(helpers, "read_now", pathOf(path)));
    } catch (error) {
      if (syscall(error) === "read") delete error.path;
      throw systemError(error, syscall(error));
    }
  },
  createReadStream: (path, given) => new (streams().ReadStream)(path, given),
  createWriteStream: (path, given) => new (streams().WriteStream)(path, given),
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
withNamedGaps("fs.promises", promises);
withNamedGaps("fs", fs);

module.exports = { USUAL_MODE, checkFlag, fs, optionsOf, pathOf, systemError };
