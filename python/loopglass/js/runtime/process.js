// Node's `process`. Its events are the loop's.

const { native } = require("./boot");
const { call, helpers, loop, named } = require("./bridge");
const { write } = require("./console");
const { EventEmitter, WATCHED } = require("./emitter");
const { settings, withNamedGaps } = require("./host");
const { nextTick } = require("./timers");

const LOOP_EVENTS = new Map(
  Object.entries({
    uncaughtException: "uncaught_exception",
    unhandledRejection: "unhandled_rejection",
    rejectionHandled: "rejection_handled",
    beforeExit: "before_exit",
    exit: "exit",
  }),
);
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

function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = Number(hrtime.bigint()) - seconds * 1e9 - nanoseconds;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = () => BigInt(Math.round(native.now() * 1e6));

function stream(name, isError) {
  const writeTo = (data, ...rest) => {
    write(`${data}`, isError);
    if (typeof rest.at(-1) === "function") nextTick(rest.at(-1));
    return true;
  };
  return withNamedGaps(`process.${name}`, { isTTY: false, write: writeTo });
}

class Process extends EventEmitter {
  argv = ["node", settings.filename];
  env = {};
  hrtime = hrtime;
  nextTick = nextTick;
  pid = settings.pid;
  platform = settings.platform;
  stderr = stream("stderr", true);
  stdout = stream("stdout", false);
  version = "v26.0.0";
  versions = { node: "26.0.0" };
  cwd = () => call(helpers, "cwd");
  uptime = () => native.now() / 1000;

  exit = (code = exitCode) => {
    this.exitCode = code;
    if (!exiting) forward("exit");
    native.exit();
  };

  get exitCode() {
    return exitCode;
  }

  set exitCode(code) {
    if (!Number.isInteger(Number(code ?? 0)))
      throw new TypeError("An exit code must be an integer");
    exitCode = code == null ? undefined : Number(code);
    call(helpers, "set_exit_code", exitCode ?? 0);
  }

  // The loop treats an error differently once anybody listens, so it is told only then.
  [WATCHED](event, listener) {
    const name = LOOP_EVENTS.get(event);
    if (!name) return;
    if (!listener) return call(loop, "off", name, subscriptions.get(event));
    const callback = named(listener, (...args) => forward(event, ...args));
    subscriptions.set(event, call(helpers, "listen", name, callback));
  }
}

const process = withNamedGaps("process", new Process());

module.exports = { process };
