// Node's `fs` and `fs/promises`: each call in fs-calls.js with a callback, as a promise, and sync.

const { abortError, coded } = require("./arguments");
const { call, named } = require("./bridge");
const { CALLS, constants } = require("./fs-calls");
const { Dirent, Stats } = require("./fs-entries");
const { checkCallback, withNamedGaps } = require("./host");
const { inContext } = require("./jobs");
const { pool, pythonPart } = require("./pool");
const { capability } = require("./promise");

const files = pythonPart("files", "Files", pool);
// Where Node's words for an error are not the system's.
const WORDS = { EEXIST: "file already exists", EISDIR: "illegal operation on a directory" };
const ON_DESCRIPTORS = /^(close|fstat|read|write)$/;

// Words an error of the package's as Node would.
function systemError(error, { method, target, syscall: usual, dest }, isSync = false) {
  if (!error.errno) return error;
  if (method === "rm" && error.code === "EISDIR") {
    const message = `Path is a directory: rm returned EISDIR (is a directory) ${target}`;
    return coded(Error, "ERR_FS_EISDIR", message, { path: target, syscall: "rm" });
  }
  let syscall = usual;
  if (usual === "open" && /ENOSPC|EFBIG|EIO|EBADF/.test(error.code)) syscall = method.split("_")[0];
  if (method === "read_file" && error.code === "EISDIR") syscall = "read";
  if (dest) error.path = target;
  if (ON_DESCRIPTORS.test(syscall)) delete error.path;
  if (method === "read_file" && !isSync && typeof target === "string") error.path = target;
  const words = WORDS[error.code] ?? /: (.*?)(, '|$)/s.exec(error.message)[1];
  const paths = `${error.path === undefined ? "" : ` '${error.path}'`}${dest ? ` -> '${dest}'` : ""}`;
  error.message = `${error.code}: ${words}, ${syscall}${paths}`;
  const places = "path" in error && { path: error.path, ...(dest && { dest }) };
  delete error.path;
  return Object.assign(error, { syscall }, places);
}

// Descriptors 1 and 2 are the program's output. Gives the count of bytes, if it was for them.
function printed({ method, target, args }) {
  if (!method.startsWith("write") || (target !== 1 && target !== 2)) return undefined;
  require("./process").process[target === 1 ? "stdout" : "stderr"].write(args[0]);
  return args[0].length;
}

const isMissing = (plan, error) => plan.mayBeMissing && /ENOENT|ENOTDIR/.test(error.code);

function runNow(plan) {
  const { method, target, args, convert } = plan;
  let result;
  try {
    result = printed(plan) ?? call(files, "now", method, target, args);
  } catch (error) {
    if (isMissing(plan, error)) return undefined;
    throw systemError(error, plan, true);
  }
  return convert ? convert(result) : result;
}

// Calls `done` as Node calls a callback, in a step that is named after `model`.
function runLater(plan, model, done = model) {
  const { method, target, args, convert, second, signal } = plan;
  if (signal?.aborted) return void done(abortError(signal));
  const count = printed(plan);
  const arrive = inContext((error, value) => {
    if (count !== undefined) done(null, ...(method === "write" ? [count, second] : []));
    else if (error) done(isMissing(plan, error) ? null : systemError(error, plan));
    else if (signal?.aborted) done(abortError(signal));
    else if (value === undefined) done(null);
    else done(null, convert ? convert(value) : value, ...(second === undefined ? [] : [second]));
  });
  call(files, "later", method, target, args, named(model, arrive));
}

const COUNTS = { read: "bytesRead", write: "bytesWritten" };

// A read or a write gives its count and its buffer, as properties of `record`.
function promised(name, args, record = {}) {
  const shape = (value, buffer) => {
    if (name === "open") return new (require("./fs-handle").FileHandle)(value);
    return name in COUNTS ? Object.assign(record, { [COUNTS[name]]: value, buffer }) : value;
  };
  const { promise, resolve, reject } = capability();
  const settle = (error, ...results) => (error ? reject(error) : resolve(shape(...results)));
  try {
    const plan = CALLS[name](...args);
    runLater(plan, `${name} ${plan.target}`, settle);
  } catch (error) {
    reject(error);
  }
  return promise;
}

function existsSync(path) {
  try {
    runNow(CALLS.access(path));
    return true;
  } catch {
    return false;
  }
}

const streams = () => require("./fs-streams");
const promises = { constants: withNamedGaps("fs.constants", constants) };
const fs = {
  Dirent,
  Stats,
  constants,
  createReadStream: (path, given) => new (streams().ReadStream)(path, given),
  createWriteStream: (path, given) => new (streams().WriteStream)(path, given),
  existsSync,
  promises,
};
const rethrow = (error) => {
  if (error) throw error;
};
for (const [name, planOf] of Object.entries(CALLS)) {
  fs[name] = (...args) => {
    const callback =
      name === "close" && args.length < 2 ? rethrow : checkCallback(args.pop(), "cb");
    runLater(planOf(...args), callback);
  };
  fs[`${name}Sync`] = (...args) => runNow(planOf(...args));
  if (!ON_DESCRIPTORS.test(name)) promises[name] = (...args) => promised(name, args);
}
for (const name of Object.keys(COUNTS)) {
  fs[name][Symbol.for("nodejs.util.promisify.custom")] = (...args) => promised(name, args);
}
withNamedGaps("fs.promises", promises);
withNamedGaps("fs", fs);

module.exports = { fs, promised, runLater };
