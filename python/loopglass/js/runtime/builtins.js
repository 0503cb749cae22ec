// Node's built-in modules, by name.

const { isNode, settings, withNamedGaps } = require("./host");

const BUILT_IN = {
  assert: () => require("./assert"),
  "assert/strict": () => require("./assert").strict,
  async_hooks: () => require("./async-hooks"),
  buffer: () => withNamedGaps("buffer", { Buffer: require("./buffer").Buffer, atob, btoa }),
  console: () => require("./console").console,
  events: () => require("./emitter").EventEmitter,
  fs: () => require("./fs").fs,
  "fs/promises": () => require("./fs").fs.promises,
  http: () => require("./http").http,
  net: () => require("./net").net,
  os: () =>
    withNamedGaps("os", {
      EOL: settings.platform === "win32" ? "\r\n" : "\n",
      platform: () => settings.platform,
    }),
  path: () => require("./path"),
  "path/posix": () => require("./path").posix,
  "path/win32": () => require("./path").win32,
  perf_hooks: () => withNamedGaps("perf_hooks", { performance }),
  process: () => require("./process").process,
  string_decoder: () => ({ StringDecoder: require("./text").StringDecoder }),
  timers: () => require("./timers").timers,
  "timers/promises": () => require("./timer-promises"),
  // Output here is never a terminal, so that a program prints the same wherever it runs.
  tty: () => withNamedGaps("tty", { isatty: () => false }),
  util: () => require("./util"),
  "util/types": () => require("./util").types,
  worker_threads: () => require("./workers").workerThreads,
};
const OTHER_BUILT_IN = new Set(
  `child_process cluster crypto dgram diagnostics_channel dns domain http2 https
  inspector module querystring readline repl stream tls url v8 vm
  zlib`.split(/\s+/),
);

// What the module exports, or undefined if the specifier names none of Node's.
function builtIn(specifier) {
  const name = specifier.replace(/^node:/, "");
  const known = Object.hasOwn(BUILT_IN, name);
  if (!known && name === specifier && !OTHER_BUILT_IN.has(name.split("/")[0])) return undefined;
  if (!isNode) throw new TypeError(`The module '${name}' belongs to the Node host`);
  if (known) return BUILT_IN[name]();
  const advice = name === "cluster" ? "loopglass.cluster does this from Python" : "it has";
  const listed = name === "cluster" ? "" : ` ${Object.keys(BUILT_IN).join(", ")}`;
  const message = `The module '${name}' is not supported by loopglass: ${advice}${listed}`;
  throw Object.assign(new Error(message), { code: "ERR_UNKNOWN_BUILTIN_MODULE" });
}

module.exports = { builtIn };
