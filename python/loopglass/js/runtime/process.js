// Node's `process`. Its events are the loop's.

const { native } = require("./boot");
const { call, helpers, loop, named } = require("./bridge");
const { EventEmitter, WATCHED } = require("./emitter");
const { define, defineLazily, settings, unsupported, withNamedGaps } = require("./host");
const { nextTick } = require("./timers");

const LOOP_EVENTS = {
  __proto__: null,
  uncaughtException: "uncaught_exception",
  unhandledRejection: "unhandled_rejection",
  rejectionHandled: "rejection_handled",
  beforeExit: "before_exit",
  exit: "exit",
};
const checks = () => require("./arguments");
const subscriptions = new Map();
let exitCode;
let exiting = false;

// Node's listeners hear of an unhandled reason that is no error through an error of its own.
function asError(reason) {
  if (Object(reason) === reason && "stack" in reason) return reason;
  const shown = Object(reason) === reason ? "#<Object>" : String(reason);
  const error = new Error(`A promise was rejected, unhandled, with the reason "${shown}".`);
  return Object.assign(error, { code: "ERR_UNHANDLED_REJECTION" });
}

function forward(event, ...args) {
  if (event === "uncaughtException") {
    const [error, isRejection] = args;
    if (isRejection) process.emit(event, asError(error), "unhandledRejection");
    else process.emit(event, error, event);
  } else if (event === "exit" || event === "beforeExit") {
    exiting = event === "exit";
    process.emit(event, args[0] || (exitCode ?? 0));
  } else {
    process.emit(event, ...args);
  }
}

function hrtime(since = [0, 0]) {
  if (!Array.isArray(since)) throw checks().wrongType("time", "an instance of Array", since);
  const elapsed = Number(hrtime.bigint()) - since[0] * 1e9 - since[1];
  const seconds = Math.floor(elapsed / 1e9);
  return [seconds, elapsed - seconds * 1e9];
}
hrtime.bigint = () => BigInt(Math.round(native.now() * 1e6));

// `(warning, type, code)` or `(warning, { type, code, detail })`.
function emitWarning(warning, given, givenCode) {
  const { type, code, detail } =
    typeof given === "object" ? { ...given } : { type: given, code: givenCode };
  let error = warning;
  if (!(warning instanceof Error)) {
    error = new Error(checks().checkType(warning, "string", "warning"));
    error.name = (typeof type === "string" && type) || "Warning";
    if (typeof code === "string") error.code = code;
    if (typeof detail === "string") error.detail = detail;
  }
  const isDeprecation = error.name === "DeprecationWarning";
  if (isDeprecation && process.noDeprecation) return;
  nextTick(
    named("warning", () => {
      if (isDeprecation && process.throwDeprecation) throw error;
      process.emit("warning", error);
    }),
  );
}

// Unlike Node's, the line has no process number, which would differ from run to run.
function printWarning({ code, detail, message, name }) {
  const text = `(node) ${code ? `[${code}] ` : ""}${name}: ${message}\n${detail ? `${detail}\n` : ""}`;
  require("./console").write(text, true);
}

// Whatever is put into the environment becomes a string.
function environment() {
  const set = (values, name, value) => {
    if (name === "UV_THREADPOOL_SIZE") require("./pool").resize(value);
    return Reflect.set(values, name, `${value}`);
  };
  return new Proxy(call(helpers, "environment"), { set });
}

function exit(code = exitCode) {
  process.exitCode = code;
  if (!exiting) forward("exit");
  native.exit();
}

class Process extends EventEmitter {
  argv = ["node", settings.filename, ...settings.args];
  cwd = () => call(helpers, "cwd");
  emitWarning = emitWarning;
  execArgv = [];
  exit = exit;
  hrtime = hrtime;
  nextTick = nextTick;
  pid = settings.pid;
  platform = settings.platform;
  release = { name: "node" };
  title = "node";
  uptime = () => native.now() / 1000;
  version = "v26.0.0";
  versions = { node: "26.0.0" };

  get exitCode() {
    return exitCode;
  }

  set exitCode(code) {
    const number = typeof code === "string" && code && Number.isInteger(+code) ? +code : code;
    exitCode = code == null ? undefined : checks().checkInteger(number, "code", -Infinity);
    call(helpers, "set_exit_code", exitCode ?? 0);
  }

  // The loop treats an error differently once anybody listens, so it is told only then.
  [WATCHED](event, listener) {
    const name = LOOP_EVENTS[event];
    if (name && listener) {
      const callback = named(listener, (...args) => forward(event, ...args));
      subscriptions.set(event, call(helpers, "listen", name, callback));
    } else if (name) {
      call(loop, "off", name, subscriptions.get(event));
    } else if (/^SIG[A-Z\d]+$/.test(String(event))) {
      const hear = (number) => void this.emit(event, event, number);
      call(helpers, "on_signal", event, listener && named(listener, hear));
    } else if (listener && event === "uncaughtExceptionMonitor") {
      this.off(event, listener);
      throw unsupported(`The '${event}' event`);
    }
  }
}

const process = withNamedGaps("process", new Process().on("warning", printWarning));
define(process, Symbol.toStringTag, "process");
defineLazily(process, "env", environment);
defineLazily(process, "arch", () => require("./os").os.arch());
defineLazily(process, "memoryUsage", () => require("./os").memoryUsage);
defineLazily(process, "stdout", () => require("./stdio").standardStream(1));
defineLazily(process, "stderr", () => require("./stdio").standardStream(2));

module.exports = { process };
