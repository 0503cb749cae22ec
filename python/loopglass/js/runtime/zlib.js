// Node's `zlib`, for whole buffers. The work takes a thread of the pool.

const { checkInteger, refuseOptions } = require("./arguments");
const { call } = require("./bridge");
const { checkCallback, withNamedGaps } = require("./host");
const { pythonPart, runLater, runNow } = require("./pool");
const { toBytes } = require("./text");

const python = pythonPart("compression", "Compression");
const CALLS = {
  deflate: ["pack", "deflate"],
  deflateRaw: ["pack", "raw"],
  gunzip: ["unpack", "gzip"],
  gzip: ["pack", "gzip"],
  inflate: ["unpack", "deflate"],
  inflateRaw: ["unpack", "raw"],
  unzip: ["unpack", "any"],
};
const LACKING =
  "chunkSize dictionary finishFlush flush info maxOutputLength memLevel strategy windowBits";

function zlibError({ message }) {
  const isCut = /truncated|ended before/.test(message);
  const error = new Error(isCut ? "unexpected end of file" : message.replace(/^Error .*?: /, ""));
  return Object.assign(
    error,
    isCut ? { errno: -5, code: "Z_BUF_ERROR" } : { errno: -3, code: "Z_DATA_ERROR" },
  );
}

const zlib = {};
for (const [name, [method, form]] of Object.entries(CALLS)) {
  const jobFor = (data, options) => {
    refuseOptions(`zlib.${name}`, options, LACKING);
    const level = checkInteger(options?.level ?? -1, "options.level", -1, 9);
    return call(python, method, toBytes(data), form, level);
  };
  zlib[name] = (...args) => {
    const callback = checkCallback(args.pop());
    const done = (error, bytes) => (error ? callback(zlibError(error)) : callback(null, bytes));
    runLater(jobFor(...args), callback, done);
  };
  zlib[`${name}Sync`] = (data, options) => {
    const job = jobFor(data, options);
    try {
      return runNow(job);
    } catch (error) {
      throw zlibError(error);
    }
  };
}

module.exports = withNamedGaps("zlib", zlib);
