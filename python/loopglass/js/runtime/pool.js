// Node's thread pool. A job is a Python object that knows its work and how long Node takes for it.

const { call, helpers, named } = require("./bridge");
const { inContext } = require("./jobs");

// A new object of one of the classes in python/loopglass/js/node/.
const pythonPart = (file, kind, ...args) => call(helpers, "node_part", file, kind, ...args);
const pool = pythonPart("pool", "Pool");
const runNow = (job) => call(pool, "now", job);

// Calls `done(error, result)` in a step that is named after `model`.
function runLater(job, model, done = model) {
  const arrive = inContext((error, result) => void (error ? done(error) : done(null, result)));
  call(pool, "later", job, named(model, arrive));
}

const resize = (size) => call(pool, "resize", Math.min(Number.parseInt(size, 10) || 0, 2 ** 20));

module.exports = { pool, pythonPart, resize, runLater, runNow };
