// An error's `stack` and the wording of its message, as V8 has them.

const { native } = require("./boot");
const { matchOf, uncurry } = require("./intrinsics");
const { fileAt } = require("./places");

const MAX_FRAMES = 10;
const REWORDED = [
  [/^cannot read property '(.*)' of (\w+)$/, "Cannot read properties of $2 (reading '$1')"],
  [/^cannot set property '(.*)' of (\w+)$/, "Cannot set properties of $2 (setting '$1')"],
  [/^(\S+) is not initialized$/, "Cannot access '$1' before initialization"],
  [/^'(\S+)' is read-only$/, "Assignment to constant variable."],
];
const { ReferenceError } = globalThis;
const headlineOf = uncurry(Error.prototype.toString);
const latest = { error: undefined };

function reword(error, frame) {
  const { message } = error;
  const file = message === "not a function" && fileAt(frame?.getFileName());
  const callee = file && native.callee(file, frame.getLineNumber(), frame.getColumnNumber());
  if (callee) error.message = `${callee} is not a function`;
  for (let index = 0; index < REWORDED.length; index++) {
    const { 0: pattern, 1: wording } = REWORDED[index];
    if (matchOf(pattern, message)) error.message = message.replace(pattern, wording);
  }
}

function stackOf(error, frames) {
  latest.error = error;
  if (error instanceof TypeError || error instanceof ReferenceError) reword(error, frames[0]);
  let stack = headlineOf(error);
  for (let index = 0, shown = 0; index < frames.length && shown < MAX_FRAMES; index++) {
    const file = fileAt(frames[index].getFileName());
    // The rewrite puts a script's initializers in a function, whose line its caller repeats.
    if (!file || frames[index + 1]?.getFunctionName() === "$lgAttempt") continue;
    const place = `${file}:${frames[index].getLineNumber()}`;
    const name = frames[index].getFunctionName();
    stack += `\n    at ${name && name !== "<eval>" ? `${name} (${place})` : place}`;
    shown++;
  }
  return stack;
}

module.exports = { latest, stackOf };
