// Each of `fs`'s calls, from its arguments to a plan for node/files.py. fs.js gives it three forms.
//
// A plan has the `method`, its `target` and other `args`, and the `syscall` that an error names.
// It may have `convert` for the result, `second` for a callback's next argument, and a `signal`.

const {
  checkInteger,
  checkSignal,
  checkType,
  refuseOptions,
  wrongType,
  wrongValue,
} = require("./arguments");
const { pathOfUrl } = require("./file-urls");
const { Dirent, Stats } = require("./fs-entries");
const { settings, unsupported } = require("./host");
const { encodingNamed, toBytes, toText } = require("./text");

const USUAL_MODE = 0o666;
const constants = { F_OK: 0, R_OK: 4, W_OK: 2, X_OK: 1, COPYFILE_EXCL: 1 };

function pathOf(given, name = "path") {
  let path = given instanceof Uint8Array ? toText(given) : given;
  if (given?.protocol === "file:") path = pathOfUrl(given);
  if (typeof path !== "string") {
    throw wrongType(name, "of type string or an instance of Buffer or URL", path);
  }
  if (path.includes("\0")) throw wrongValue(name, path, "must be without null bytes");
  return path;
}

const fdOf = (fd) => checkInteger(fd, "fd", 0, 2 ** 31 - 1);
const targetOf = (given) =>
  typeof (given?.fd ?? given) === "number" ? fdOf(given.fd ?? given) : pathOf(given);
const positionOf = (given) =>
  given == null || given < 0 ? null : checkInteger(Number(given), "position");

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

function checkFlag(flag) {
  if (/^(r|rs|[wa]x?)\+?$/.test(flag)) return flag;
  if (typeof flag === "number" || /^as\+?$/.test(flag))
    throw unsupported(`The file flag '${flag}'`);
  throw wrongValue("flags", flag);
}

function modeOf(given, usual = USUAL_MODE) {
  const mode = checkInteger(
    typeof given === "string" ? Number.parseInt(given, 8) : (given ?? usual),
    "mode",
  );
  if (settings.isSimulated && mode !== usual)
    throw unsupported("The option 'mode', in a simulation,");
  return mode;
}

// For calls that give names, which are always text here.
function namingOptions(name, given) {
  const options = optionsOf(given);
  if (options.encoding && encodingNamed(options.encoding) !== "utf8") {
    throw unsupported(`The option 'encoding' of fs.${name}`);
  }
  return options;
}

const plan = (method, target, args = [], more = {}) => ({
  method,
  target,
  args,
  syscall: method,
  ...more,
});
const toStats = (fields) => new Stats(fields);

function writing(name, usualFlag) {
  return (target, data, given) => {
    const { encoding, flag, mode, signal, ...others } = optionsOf(given);
    refuseOptions(`fs.${name}`, others, "flush");
    if (
      typeof data === "object" &&
      !ArrayBuffer.isView(data) &&
      (data?.[Symbol.iterator] || data?.[Symbol.asyncIterator])
    ) {
      throw unsupported(`An iterable or a stream as the data of fs.${name}`);
    }
    const args = [toBytes(data, encoding), checkFlag(flag ?? usualFlag), modeOf(mode)];
    return plan("write_file", targetOf(target), args, { signal, syscall: "open" });
  };
}

function stating(syscall) {
  return (path, options) => {
    refuseOptions(`fs.${syscall}`, options, "bigint");
    const more = { convert: toStats, signal: checkSignal(options?.signal), syscall };
    more.mayBeMissing = options?.throwIfNoEntry === false;
    return plan("stat", pathOf(path), [syscall === "stat"], more);
  };
}

// From `(buffer, offset, length, position)` or `(buffer, options)`: the bytes, and the position.
function spanOf(buffer, ...rest) {
  if (!ArrayBuffer.isView(buffer)) {
    throw wrongType("buffer", "an instance of Buffer, TypedArray, or DataView", buffer);
  }
  const given =
    Object(rest[0]) === rest[0] ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
  const offset = checkInteger(given.offset ?? 0, "offset", 0, buffer.byteLength);
  const room = buffer.byteLength - offset;
  const length = checkInteger(given.length ?? room, "length", 0, room);
  return [toBytes(buffer).subarray(offset, offset + length), positionOf(given.position)];
}

const CALLS = {
  access: (path, mode) => plan("access", pathOf(path), [checkInteger(mode ?? 0, "mode", 0, 7)]),
  appendFile: writing("appendFile", "a"),
  close: (fd) => plan("close", fdOf(fd)),
  copyFile(path, copy, mode = 0) {
    if (checkInteger(mode, "mode", 0, 7) > 1) throw unsupported("fs.copyFile's COPYFILE_FICLONE");
    const dest = pathOf(copy, "dest");
    return plan("copy_file", pathOf(path, "src"), [dest, mode ? "wx" : "w"], {
      dest,
      syscall: "copyfile",
    });
  },
  fstat(fd, options) {
    refuseOptions("fs.fstat", options, "bigint");
    return plan("fstat", fdOf(fd), [], { convert: toStats });
  },
  lstat: stating("lstat"),
  mkdir(path, given) {
    const { recursive = false, mode } = Object(given) === given ? given : { mode: given };
    const args = [checkType(recursive, "boolean", "options.recursive"), modeOf(mode, 0o777)];
    return plan("mkdir", pathOf(path), args);
  },
  mkdtemp(prefix, options) {
    namingOptions("mkdtemp", options);
    return plan("mkdtemp", pathOf(prefix, "prefix"));
  },
  open: (path, flag, mode) => plan("open", pathOf(path), [checkFlag(flag ?? "r"), modeOf(mode)]),
  read(fd, ...rest) {
    const hasBuffer = rest.length > 1 || ArrayBuffer.isView(rest[0]);
    const buffer = hasBuffer
      ? rest.shift()
      : (rest[0]?.buffer ?? require("./buffer").Buffer.alloc(16384));
    const [span, position] = spanOf(buffer, ...rest);
    const convert = (bytes) => span.set(bytes) ?? bytes.length;
    return plan("read", fdOf(fd), [span.length, position], { convert, second: buffer });
  },
  readFile(target, given) {
    const { encoding, flag, signal, ...others } = optionsOf(given);
    refuseOptions("fs.readFile", others, "buffer");
    const convert = (bytes) =>
      encoding && encoding !== "buffer" ? toText(bytes, encoding) : bytes;
    return plan("read_file", targetOf(target), [checkFlag(flag ?? "r")], {
      convert,
      signal,
      syscall: "open",
    });
  },
  readdir(given, options) {
    const { withFileTypes, recursive } = namingOptions("readdir", options);
    const path = pathOf(given);
    const under = (folder, name) =>
      folder && name ? require("./path").join(folder, name) : folder || name;
    const entryOf = ([folder, name, mode]) =>
      withFileTypes ? new Dirent(name, under(path, folder), mode) : under(folder, name);
    const convert = (entries) => entries.map(entryOf);
    return plan("readdir", path, [!!withFileTypes, !!recursive], { convert, syscall: "scandir" });
  },
  realpath(path, options) {
    namingOptions("realpath", options);
    return plan("realpath", pathOf(path));
  },
  rename(path, given) {
    const dest = pathOf(given, "newPath");
    return plan("rename", pathOf(path, "oldPath"), [dest], { dest });
  },
  rm(path, options) {
    refuseOptions("fs.rm", options, "maxRetries", { maxRetries: 0 });
    return plan("rm", pathOf(path), [!!options?.recursive, !!options?.force], { syscall: "lstat" });
  },
  rmdir(path, options) {
    refuseOptions("fs.rmdir", options, "maxRetries recursive", { maxRetries: 0 });
    return plan("rmdir", pathOf(path));
  },
  stat: stating("stat"),
  unlink: (path) => plan("unlink", pathOf(path)),
  write(fd, data, ...rest) {
    const isText = typeof data === "string";
    const args = isText ? [toBytes(data, rest[1]), positionOf(rest[0])] : spanOf(data, ...rest);
    return plan("write", fdOf(fd), args, { second: data });
  },
  writeFile: writing("writeFile", "w"),
};

module.exports = { CALLS, checkFlag, constants, modeOf, optionsOf, pathOf };
