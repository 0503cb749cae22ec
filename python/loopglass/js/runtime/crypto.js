// Node's `crypto`: hashes, the key derivations that fill the pool, and random values.

const { checkInteger, checkType, coded, outOfRange, wrongType } = require("./arguments");
const { call, named } = require("./bridge");
const { checkCallback, unsupported, unsupportedMembers, withNamedGaps } = require("./host");
const { pythonPart, runLater, runNow } = require("./pool");
const { isBinary, toBytes, toText } = require("./text");
const { nextTick } = require("./timers");

const python = pythonPart("crypto", "Crypto");
const DIGESTS = call(python, "digests");
const MAX_INT32 = 2 ** 31 - 1;
const MAX_RANGE = 2 ** 48 - 1;

function bytesOf(data, name, encoding) {
  if (typeof data === "string" || isBinary(data)) return toBytes(data, encoding);
  const kinds = `${name === "data" ? "" : "ArrayBuffer, "}Buffer, TypedArray, or DataView`;
  throw wrongType(name, `of type string or an instance of ${kinds}`, data);
}

function checkedBytes(data, name) {
  if (isBinary(data)) return toBytes(data);
  throw wrongType(name, "an instance of ArrayBuffer or ArrayBufferView", data);
}

function digestNamed(given, argument = "digest") {
  const name = checkType(given, "string", argument)
    .toLowerCase()
    .replace(/^(rsa-)?(sha)-?/, "$2");
  if (DIGESTS.includes(name.replace("-", "_"))) return name.replace("-", "_");
  if (/^(blake|ripemd|rmd|shake|sm3|sha512-)/.test(name))
    throw unsupported(`The digest '${given}'`);
  if (argument === "algorithm") throw new Error("Digest method not supported");
  throw coded(TypeError, "ERR_CRYPTO_INVALID_DIGEST", `Invalid digest: ${given}`);
}

class Hash {
  #state;

  constructor(state) {
    this.#state = state;
  }

  #unfinished() {
    if (this.#state) return this.#state;
    throw coded(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
  }

  update(data, encoding) {
    call(this.#unfinished(), "update", bytesOf(data, "data", encoding));
    return this;
  }

  copy() {
    return new Hash(call(this.#unfinished(), "copy"));
  }

  digest(encoding) {
    const bytes = call(this.#unfinished(), "digest");
    this.#state = null;
    return encoding && encoding !== "buffer" ? toText(bytes, encoding) : bytes;
  }
}
unsupportedMembers(Hash.prototype, "hash.", "end on pipe read setEncoding write");

function startHash(digest, key, options) {
  if (Object.keys(options ?? {}).length) throw unsupported(`The option '${Object.keys(options)}'`);
  return new Hash(call(python, "hash", digest, key));
}

function pbkdf2Job(password, salt, iterations, keylen, digest) {
  const inputs = [digestNamed(digest), bytesOf(password, "password"), bytesOf(salt, "salt")];
  checkInteger(iterations, "iterations", 1, MAX_INT32);
  checkInteger(keylen, "keylen", 0, MAX_INT32);
  return call(python, "pbkdf2", ...inputs, iterations, keylen);
}

function scryptJob(password, salt, keylen, options = {}) {
  if (!call(python, "has_scrypt")) throw unsupported("crypto.scrypt, in a Python without OpenSSL,");
  const inputs = [bytesOf(password, "password"), bytesOf(salt, "salt")];
  const setting = (name, alias, usual) =>
    checkInteger(options[name] ?? options[alias] ?? 0, name) || usual;
  const [N, r, p] = [
    setting("N", "cost", 16384),
    setting("r", "blockSize", 8),
    setting("p", "parallelization", 1),
  ];
  if (N < 2 || N & (N - 1) || 128 * r * (N + p + 2) > setting("maxmem", "maxmem", 2 ** 25)) {
    throw coded(RangeError, "ERR_CRYPTO_INVALID_SCRYPT_PARAMS", "Invalid scrypt params");
  }
  return call(python, "scrypt", ...inputs, checkInteger(keylen, "keylen", 0, MAX_INT32), N, r, p);
}

function onThePool(makeJob) {
  return (...args) => {
    const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
    runLater(makeJob(...args), checkCallback(callback));
  };
}

const randomJob = (size) => call(python, "random", checkInteger(size, "size", 0, MAX_INT32));

function randomBytes(size, callback) {
  if (callback === undefined) return runNow(randomJob(size));
  return runLater(randomJob(size), checkCallback(callback));
}

// From `(buffer, offset, size)`: the bytes to fill.
function spanOf(buffer, offset = 0, size = undefined) {
  const [bytes, unit] = [checkedBytes(buffer, "buf"), buffer.BYTES_PER_ELEMENT ?? 1];
  const start = checkInteger(offset, "offset", 0, bytes.length / unit) * unit;
  const most = (bytes.length - start) / unit;
  return bytes.subarray(start, start + checkInteger(size ?? most, "size", 0, most) * unit);
}

function randomFillSync(buffer, offset, size) {
  const span = spanOf(buffer, offset, size);
  span.set(randomBytes(span.length));
  return buffer;
}

function randomFill(...args) {
  const [callback, span] = [checkCallback(args.pop()), spanOf(...args)];
  runLater(randomJob(span.length), callback, (error, bytes) => {
    span.set(bytes);
    callback(error, args[0]);
  });
}

function randomInt(...args) {
  const callback = typeof args.at(-1) === "function" ? args.pop() : null;
  const [min, max] = args.length > 1 ? args : [0, args[0]];
  if (!Number.isSafeInteger(min)) throw wrongType("min", "a safe integer", min);
  if (!Number.isSafeInteger(max)) throw wrongType("max", "a safe integer", max);
  if (max <= min) throw outOfRange("max", `greater than the value of "min" (${min})`, max);
  if (max - min > MAX_RANGE) throw outOfRange("max - min", `<= ${MAX_RANGE}`, max - min);
  let drawn;
  do drawn = Number.parseInt(randomBytes(6).toHex(), 16);
  while (drawn >= MAX_RANGE - (MAX_RANGE % (max - min))); // The rest would favour low numbers.
  const number = min + (drawn % (max - min));
  return callback ? nextTick(named(callback, () => callback(undefined, number))) : number;
}

function randomUUID() {
  const bytes = randomBytes(16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function timingSafeEqual(first, second) {
  const [left, right] = [checkedBytes(first, "buf1"), checkedBytes(second, "buf2")];
  if (left.length === right.length) return call(python, "are_equal", left, right);
  const message = "Input buffers must have the same byte length";
  throw coded(RangeError, "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH", message);
}

const createHash = (name, options) => startHash(digestNamed(name, "algorithm"), null, options);
const getRandomValues = (array) => randomFillSync(array);
// The global of both hosts.
const crypto = withNamedGaps("crypto", { getRandomValues, randomUUID });

const nodeCrypto = withNamedGaps("crypto", {
  createHash,
  createHmac: (name, key, options) => startHash(digestNamed(name), bytesOf(key, "key"), options),
  getHashes: () => DIGESTS.map((name) => name.replace("_", "-")),
  getRandomValues,
  hash: (name, data, encoding = "hex") => createHash(name).update(data).digest(encoding),
  pbkdf2: onThePool(pbkdf2Job),
  pbkdf2Sync: (...args) => runNow(pbkdf2Job(...args)),
  randomBytes,
  randomFill,
  randomFillSync,
  randomInt,
  randomUUID,
  scrypt: onThePool(scryptJob),
  scryptSync: (...args) => runNow(scryptJob(...args)),
  timingSafeEqual,
  webcrypto: crypto,
});

module.exports = { crypto, nodeCrypto };
