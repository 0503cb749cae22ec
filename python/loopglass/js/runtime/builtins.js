// Node's built-in modules, by name.

const { isNode, settings, withNamedGaps } = require("./host");

const isClusterWorker = settings.isWorker && settings.workerData.includes("loopglassCluster");

function createRequire(file) {
  const isUrl = `${file}`.startsWith("file:");
  return require("./modules").requireFor(
    isUrl ? require("./url-module").fileURLToPath(file) : file,
  );
}

const BUILT_IN = {
  assert: () => require("./assert"),
  "assert/strict": () => require("./assert").strict,
  async_hooks: () => require("./async-hooks"),
  buffer: () => withNamedGaps("buffer", { Blob, Buffer: require("./buffer").Buffer, atob, btoa }),
  cluster: () => (isClusterWorker ? require("./cluster-worker") : require("./cluster")),
  console: () => require("./console").console,
  crypto: () => require("./crypto").nodeCrypto,
  dns: () => require("./dns"),
  "dns/promises": () => require("./dns").promises,
  events: () => require("./emitter").EventEmitter,
  fs: () => require("./fs").fs,
  "fs/promises": () => require("./fs").fs.promises,
  http: () => require("./http").http,
  https: () => withNamedGaps("https", require("./http-client").callsFor("https:")),
  module: () => withNamedGaps("module", { createRequire }),
  net: () => require("./net").net,
  os: () => require("./os").os,
  path: () => require("./path"),
  "path/posix": () => require("./path").posix,
  "path/win32": () => require("./path").win32,
  perf_hooks: () => withNamedGaps("perf_hooks", { ...require("./loop-delay"), performance }),
  process: () => require("./process").process,
  querystring: () => require("./querystring"),
  readline: () => require("./readline"),
  "readline/promises": () => require("./readline").promises,
  stream: () => require("./stream-package").stream,
  "stream/promises": () => require("./stream-package").promises,
  string_decoder: () => ({ StringDecoder: require("./text").StringDecoder }),
  timers: () => require("./timers").timers,
  "timers/promises": () => require("./timer-promises"),
  // Output here is never a terminal, so that a program prints the same wherever it runs.
  tty: () => withNamedGaps("tty", { isatty: () => false }),
  url: () => require("./url-module"),
  util: () => require("./util"),
  "util/types": () => require("./util").types,
  worker_threads: () => require("./workers").workerThreads,
  zlib: () => require("./zlib"),
};
const OTHER_BUILT_IN = new Set(
  `child_process dgram diagnostics_channel dns domain http2 inspector readline repl stream tls v8
  vm`.split(/\s+/),
);

// What the module exports, or undefined if the specifier names none of Node's.
function builtIn(specifier) {
  const name = specifier.replace(/^node:/, "");
  const known = Object.hasOwn(BUILT_IN, name);
  if (!known && name === specifier && !OTHER_BUILT_IN.has(name.split("/")[0])) return undefined;
  if (!isNode) throw new TypeError(`The module '${name}' belongs to the Node host`);
  if (known) return BUILT_IN[name]();
  const listed = Object.keys(BUILT_IN).filter((one) => !one.includes("/"));
  const message = `The module '${name}' is not supported by loopglass: it has ${listed.join(", ")}`;
  throw Object.assign(new Error(message), { code: "ERR_UNKNOWN_BUILTIN_MODULE" });
}

// It has its environment and `process.send` even if it never asks for `cluster`.
const prepareProcess = () => isClusterWorker && require("./cluster-worker");

module.exports = { prepareProcess, builtIn };
