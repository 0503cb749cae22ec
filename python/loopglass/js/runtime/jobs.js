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
for (const name in ROLES) ROLES[name] |= 0; // JSON's numbers are floats, which are slower
// The parts of the one number that goes with a job: see python/native/jobs.c.
const SITE_UNIT = 65536;
const ROLE_UNIT = 256;

// `context` follows the program from the code that sets up a job into that job.
const ambient = { context: undefined };
// Only a page hands anything down, and asking costs a call into the core.
const inheritance = isNode ? null : native.inheritance;
// In Firefox, what waits for a promise that has settled already inherits nothing, unless it is
// the coroutine that this job resumed: then the core decides.
const settledLoseInheritance = !isNode && !settings.alwaysInherits;
const { resumedInheritance } = native;

const nameOfJob = ({ subject }) => (typeof subject === "function" ? nameOf(subject) : subject);

function enqueue(job) {
  const site = records ? siteAt(job.place, job.subject) * SITE_UNIT : 0;
  queueJob(job, site + job.role * ROLE_UNIT + (inheritance ? job.inheritance : 0));
}

function runJob(job) {
  ambient.context = job.context;
  try {
    job.run();
  } catch (error) {
    ambient.context = undefined;
    return thrown(error);
  }
  ambient.context = undefined;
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

// The engine makes an object far sooner if, for each of its properties, some living object has
// just those up to that one. This keeps such objects for one kind of job.
const shapes = [];
function keepShapes(sample) {
  const keys = Object.keys(sample);
  for (let count = 1; count <= keys.length; count++) {
    shapes.push(Object.fromEntries(keys.slice(0, count).map((key) => [key, undefined])));
  }
}
keepShapes({ run: null, subject: null, context: null, args: null });

function queueMicrotask(callback) {
  if (typeof callback !== "function") checkCallback(callback);
  const job = { run: callSubject, subject: callback, context: ambient.context };
  queueJob(job, records ? siteAt(placeOfCall(callback), callback) * SITE_UNIT : 0);
}

function nextTick(callback, ...args) {
  if (typeof callback !== "function") checkCallback(callback);
  const job = { run: callWithArguments, subject: callback, context: ambient.context, args };
  queueTick(job, records ? siteAt(placeOfCall(callback), callback) * SITE_UNIT : 0);
}

module.exports = {
  ROLES,
  ambient,
  callIn,
  enqueue,
  inContext,
  inheritance,
  resumedInheritance,
  settledLoseInheritance,
  keepShapes,
  nameOfJob,
  nextTick,
  queueMicrotask,
  runJob,
};
