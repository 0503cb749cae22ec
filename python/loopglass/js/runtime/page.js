// What the files of a page share: Python's half, the run's notes, and the browser's own sequences.

const { call, get, helpers, loop, named } = require("./bridge");
const { unsupportedMembers } = require("./host");

const page = get(helpers, "page");
const noted = new Set();

const ask = (name, ...args) => call(helpers, name, ...args);

// Tells the user of something that a browser would do and this run does not.
function note(text) {
  if (!noted.has(text)) ask("note", text);
  noted.add(text);
}

const noteRead = (name) => note(`The program read ${name}, which is not supported by loopglass.`);

// For members of the real object, with spaces between them. They read as undefined, and since
// a program may go on with that value, a note says so.
const lacking = (owner, prefix, names) => unsupportedMembers(owner, prefix, names, noteRead);

// ---- Sequences ----
// What the browser does by itself is written as a generator. It yields an event to fire, as
// [target, event], or a function to wait for, which gets the callback that resumes it.

// No script is on the stack, so microtasks run after each listener. Python holds only its own half
// of the event, so the callback keeps ours, and the properties that it was given.
function perform(sequence, at = null, result = undefined) {
  const { done, value } = sequence.next(result);
  if (done) return;
  const resume = (outcome) => perform(sequence, at, outcome);
  if (typeof value === "function") return void value(resume);
  require("./window").dispatching(value[1]);
  call(page, "fire", ...value, () => resume(value[1]), at);
}

// As `perform`, inside a script: all listeners run now. The sequence can't wait.
function performNow(sequence) {
  const { dispatchEvent } = require("./events").EventTarget.prototype;
  for (const [target, event] of sequence) {
    require("./window").dispatching(event);
    dispatchEvent.call(target, event);
  }
}

const afterMicrotasks = (resume) => call(page, "continue_task", () => resume(), false);

// Runs the callback as a step of the present task, and then the microtasks.
const step = (callback) => (resume) => {
  call(page, "continue_task", callback, true);
  afterMicrotasks(resume);
};

const waking = (name, resume) => named(name, () => resume());
const nextTask = (name) => (resume) => call(loop, "post_task", waking(name, resume));

// Waits as for the network.
const arrival = (name) => (resume) => ask("after_io", waking(name, resume));

module.exports = {
  afterMicrotasks,
  arrival,
  ask,
  lacking,
  nextTask,
  note,
  noteRead,
  page,
  perform,
  performNow,
  step,
};
