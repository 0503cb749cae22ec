// Where in the program we are: for steps, for the recorded call stack, and for errors' stacks.

const { native } = require("./boot");
const { settings } = require("./host");

const MAX_FRAMES = 10;
const REWORDED = [
  [/^cannot read property '(.*)' of (\w+)$/, "Cannot read properties of $2 (reading '$1')"],
  [/^cannot set property '(.*)' of (\w+)$/, "Cannot set properties of $2 (setting '$1')"],
  [/^(\S+) is not initialized$/, "Cannot access '$1' before initialization"],
  [/^'(\S+)' is read-only$/, "Assignment to constant variable."],
];
const capture = Error.captureStackTrace;
const probe = {};
let found;
const stated = { file: null, line: 0 };

// The program's file, or null for the runtime's own code and for code made at run time.
// A page's script has to be evaluated like the latter, which therefore starts below its end.
function fileAt(engineName, line) {
  if (engineName === "<input>") return line <= settings.scriptLines ? settings.filename : null;
  return engineName && !engineName.startsWith("loopglass:") ? engineName : null;
}

const fileOf = (site) => fileAt(site.getFileName(), site.getLineNumber());

// Has the work that `action` schedules put down to this line, which is not on the stack.
function at(file, line, action) {
  Object.assign(stated, { file, line });
  try {
    return action();
  } finally {
    stated.file = null;
  }
}

// For Python: the line that is scheduling something.
function where() {
  if (stated.file) return `${stated.line} ${stated.file}`;
  found = undefined; // and so it stays if the program has replaced `Error.prepareStackTrace`
  capture(probe);
  return found;
}

// Runs a file's top level as a frame of the recorded call stack.
function framed(name, file, action) {
  if ($lgMarking) $lg.enter(name, file, 1);
  try {
    action();
  } finally {
    if ($lgMarking) $lg.leave();
  }
}

// The familiar wording, which is V8's.
function reword(error, site) {
  const { message } = error;
  if (message === "not a function" && site && fileOf(site)) {
    const callee = native.callee(fileOf(site), site.getLineNumber(), site.getColumnNumber());
    if (callee) error.message = `${callee} is not a function`;
  }
  const match = REWORDED.find(([pattern]) => pattern.test(message));
  if (match) error.message = message.replace(...match);
}

function stackOf(error, sites) {
  if (error === probe) {
    // This runs for each recorded job, and the first frames are always `where` and the runtime's.
    for (let index = 2; index < sites.length && !found; index++) {
      const file = sites[index].getFileName();
      if (!file || file.startsWith("loopglass:")) continue;
      const line = sites[index].getLineNumber();
      if (fileAt(file, line)) found = `${line} ${fileAt(file, line)}`;
    }
    return "";
  }
  if (error instanceof TypeError || error instanceof ReferenceError) reword(error, sites[0]);
  // The function that started an async body has that body's name and would show twice.
  const isStandIn = (index) => sites[index - 1]?.getFunctionName() === "runAsync";
  const frames = sites.filter((site, index) => fileOf(site) && !isStandIn(index));
  const lines = frames.slice(0, MAX_FRAMES).map((site) => {
    const place = `${fileOf(site)}:${site.getLineNumber()}`;
    const name = site.getFunctionName();
    return `\n    at ${name && name !== "<eval>" ? `${name} (${place})` : place}`;
  });
  return Error.prototype.toString.call(error) + lines.join("");
}

module.exports = { at, fileAt, framed, stackOf, where };
