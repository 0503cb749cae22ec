// The work of bench_workers.py, on worker_threads. Prints its figures as JSON.
const { once } = require("node:events");
const { Worker, isMainThread, parentPort } = require("node:worker_threads");

const message = (id) => ({ id, op: "add", args: [1, 2.5] });

async function measure(trips, burst) {
  let began = performance.now();
  const worker = new Worker(__filename);
  await once(worker, "message");
  const start = performance.now() - began;

  const perMessage = (count, first, reply) =>
    new Promise((resolve) => {
      let left = count;
      worker.on("message", (value) => {
        if (--left) return reply(value);
        worker.removeAllListeners("message");
        resolve((performance.now() - began) / count);
      });
      began = performance.now();
      worker.postMessage(first);
    });
  const trip = await perMessage(trips, message(0), (value) => worker.postMessage(value));
  const each = await perMessage(burst, burst, () => {});
  await worker.terminate();
  console.log(JSON.stringify({ start, trip: trip * 1000, rate: 1 / each }));
}

if (isMainThread) {
  measure(...process.argv.slice(2).map(Number));
} else {
  parentPort.on("message", (value) => {
    if (typeof value !== "number") return parentPort.postMessage(value);
    for (let id = 0; id < value; id++) parentPort.postMessage(message(id));
  });
  parentPort.postMessage("ready");
}
