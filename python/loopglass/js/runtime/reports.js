// The text of an error that has left the program.

const { gapsRead, isNode, placeOf } = require("./host");
const { inspect } = require("./inspect");
const { unwire } = require("./values");

const NODE_NAMES = /^(Buffer|__dirname|clearImmediate|global|module|process|require|setImmediate)$/;

// The name that the program used, after it had read as undefined.
function gapBehind(error) {
  const used = /(\w+) is not a (?:function|constructor)$/.exec(error.message)?.[1];
  if (!used && !/(of|to) undefined|not a (function|constructor)/.test(error.message))
    return undefined;
  const fits = (gap) => (used ? gap.endsWith(`.${used}`) : gapsRead.get(gap) === placeOf(error));
  return Array.from(gapsRead.keys()).findLast(fits);
}

function hintFor(error) {
  const gap = error instanceof TypeError && gapBehind(error);
  if (gap) return `\nThe program read ${gap}, which is not supported by loopglass`;
  const name = error instanceof ReferenceError && /^(\w+) is not defined$/.exec(error.message)?.[1];
  if (!name) return "";
  if (require("./globals").isLacking(name)) return `\n${name} is not supported by loopglass`;
  if (!isNode) return NODE_NAMES.test(name) ? `\n${name} belongs to the Node host` : "";
  return require("./globals").isBrowserName(name)
    ? `\n${name} belongs to the browser host: choose it with host="browser"`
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
