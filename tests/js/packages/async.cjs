const async = require("async");

const queue = async.queue((task, done) => {
  console.log("working on", task);
  setImmediate(done, task === 2 ? new Error("two") : null);
}, 2);
queue.error((error, task) => console.log("failed", task, error.message));
queue.push([1, 2, 3]);
process.nextTick(() => console.log("tick"));
Promise.resolve().then(() => console.log("promise"));
async.waterfall(
  [(next) => next(null, 1), async (n) => n + 1, (n, next) => async.nextTick(next, null, n * 3)],
  (error, result) => console.log("waterfall", error, result),
);
queue.drain().then(async () => console.log(await async.mapLimit([1, 2, 3], 2, async (n) => -n)));
