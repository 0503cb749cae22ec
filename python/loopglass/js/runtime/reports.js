// The text of an error that has left the program.

const { isNode } = require("./host");
const { inspect } = require("./inspect");
const { unwire } = require("./values");

const NODE_NAMES = /^(Buffer|__dirname|clearImmediate|global|module|process|require|setImmediate)$/;

function hintFor(error) {
  const name = error instanceof ReferenceError && /^(\w+) is not defined$/.exec(error.message)?.[1];
  if (!name) return "";
  if (!isNode) return NODE_NAMES.test(name) ? `\n${name} belongs to the Node host` : "";
  return require("./globals").isBrowserName(name)
    ? `\n${name} belongs to the browser host: choose it with host="browser" or --host browser`
    : "";
}

// As JSON, which keeps any text whole.
function describe(wired) {
  const error = unwire(wired);
  try {
    const text = error instanceof Error ? inspect(error).replace(/^\[(.*)\]$/s, "$1") : null;
    return JSON.stringify((text ?? `Uncaught ${inspect(error)}`).toWellFormed() + hintFor(error));
  } catch {
    return JSON.stringify("Uncaught exception, which itself fails when it is shown");
  }
}

module.exports = { describe };
