// Hands microtasks and ticks to the core, which decides when each one runs.
//
// A job is an object with:
//   run()        what it does
//   role         one of ROLES
//   subject      the function, or the name, that its step is called after
//   place        where it was set up, while the loop records
//   context      the value that `ambient.context` had then, and has again while it runs
//   inheritance  what the host hands down from job to job, such as a page task's priority

const { native } = require("./boot");
const { checkCallback, isNode, settings } = require("./host");
const { apply } = require("./intrinsics");
const { placeOfCall, siteAt } = require("./places");
const { nameOf, thrown } = require("./values");

const { queueJob, queueTick } = native;
const { records, roles: ROLES } = settings;
for (const name in ROLES) ROLES[name] |= 0; // JSON's numbers would reach Python as floats

// `context` follows the program from the code that sets up a job into that job.
const ambient = { context: undefined };
// Only a page hands anything down, and asking costs a call into the core.
const inheritance = isNode ? null : native.inheritance;

const nameOfJob = ({ subject }) => (typeof subject === "function" ? nameOf(subject) : subject);

function enqueue(job) {
  queueJob(job, records ? siteAt(job.place, job.subject) : 0, job.role, job.inheritance);
}

function runJob(job) {
  ambient.context = job.context;
  try {
    job.run();
  } catch (error) {
    return thrown(error);
  } finally {
    ambient.context = undefined;
  }
}

function callIn(context, action, self, args) {
  const outer = ambient.context;
  ambient.context = context;
  try {
    return apply(action, self, args);
  } finally {
    ambient.context = outer;
  }
}

// Gives a function that has the present context whenever it is called.
function inContext(action) {
  const { context } = ambient;
  return function (...args) {
    return callIn(context, action, this, args);
  };
}

function callSubject() {
  const { subject } = this;
  subject();
}

function callWithArguments() {
  apply(this.subject, undefined, this.args);
}

function queueMicrotask(callback) {
  if (typeof callback !== "function") checkCallback(callback);
  const job = { run: callSubject, subject: callback, context: ambient.context };
  queueJob(job, records ? siteAt(placeOfCall(callback), callback) : 0, ROLES.call, 0);
}

function nextTick(callback, ...args) {
  if (typeof callback !== "function") checkCallback(callback);
  const job = { run: callWithArguments, subject: callback, context: ambient.context, args };
  queueTick(job, records ? siteAt(placeOfCall(callback), callback) : 0);
}

module.exports = {
  ROLES,
  ambient,
  callIn,
  enqueue,
  inContext,
  inheritance,
  nameOfJob,
  nextTick,
  queueMicrotask,
  runJob,
};
