// Where in the program we are: for steps, and for the recorded call stack.
//
// A place is a line of a file, known by the text "line file". A site is a place together with a
// callback's name; the recorder knows it by a number.

const { native } = require("./boot");
const { nameOf } = require("./values");

const { captureStackTrace } = Error;
const places = { __proto__: null };
const NOWHERE = { where: "", subject: null, site: 0, sites: { __proto__: null } };
const probe = {};
let stated;
let noted = "";
let notedFor = probe;

// The program's file, or null for the runtime's own code and for code made at run time.
const fileAt = (name) =>
  name && name !== "<input>" && !name.startsWith("loopglass:") ? name : null;

function innermost(_, frames) {
  // The first frames are always `where` and the runtime's.
  for (let index = 2; index < frames.length; index++) {
    const file = fileAt(frames[index].getFileName());
    if (file) return `${frames[index].getLineNumber()} ${file}`;
  }
}

// The line of the program that is running, if any is.
function where() {
  if (stated) return stated;
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = innermost;
  Error.stackTraceLimit = 32;
  captureStackTrace(probe);
  Error.prepareStackTrace = prepareStackTrace;
  Error.stackTraceLimit = stackTraceLimit;
  return probe.stack;
}

// As where(), from the engine's interrupt hook, which puts no frame of the runtime's on the stack.
const whereBusy = () => where();

// Has the work that `action` schedules put down to this line, which is not on the stack.
function at(file, line, action) {
  stated = `${line} ${file}`;
  try {
    return action();
  } finally {
    stated = undefined;
  }
}

function newPlace(text) {
  places[text] = { where: text, subject: null, site: 0, sites: { __proto__: null } };
  return places[text];
}

function currentPlace() {
  const text = where();
  return text ? (places[text] ?? newPlace(text)) : NOWHERE;
}

// Code that has no lines of its own gives an empty text.
const placeAt = (text) => places[text] ?? (text ? newPlace(text) : currentPlace());

function placeOfFunction({ fileName, lineNumber }) {
  return fileAt(fileName) ? placeAt(`${lineNumber} ${fileName}`) : null;
}

// Rewritten code says this of the callback that it is about to pass to `then` or its like.
function from(text, callback) {
  noted = text;
  notedFor = callback;
  return callback;
}

function placeOfCall(callback) {
  if (callback !== notedFor) return currentPlace();
  notedFor = probe;
  return places[noted] ?? placeAt(noted);
}

// The subject is a function or a name. A place nearly always has the one that it had last time.
function siteAt(place, subject) {
  const key =
    typeof subject === "function" ? subject.name || ($lgMarking && nameOf(subject)) : subject;
  if (key === place.subject) return place.site;
  const name = typeof subject === "function" ? nameOf(subject) : (subject ?? "then");
  place.sites[name] ??= native.site(name, place.where);
  place.subject = key;
  place.site = place.sites[name];
  return place.site;
}

// ---- The recorded call stack. Each native says whether any more is recorded. ----

const { markCall, markLine, markReturn } = native;

function enterAt(place, name) {
  if (!place?.where) return false;
  place.isFollowed ??= native.isFollowed(place.where.slice(place.where.indexOf(" ") + 1));
  if (!place.isFollowed) return false;
  $lgMarking = markCall(siteAt(place, name), 0);
  return $lgMarking;
}

function beginLine(line) {
  $lgMarking = markLine(0, line);
}

function leave() {
  $lgMarking = markReturn(0, 0);
}

// Runs a file's top level as a frame of the recorded call stack.
function framed(name, file, action) {
  const isMarked = $lgMarking && enterAt(placeAt(`1 ${file}`), name);
  try {
    action();
  } finally {
    if (isMarked) leave();
  }
}

module.exports = {
  at,
  beginLine,
  currentPlace,
  enterAt,
  fileAt,
  framed,
  from,
  leave,
  placeAt,
  placeOfCall,
  placeOfFunction,
  siteAt,
  where,
  whereBusy,
};
