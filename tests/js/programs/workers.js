// One file that is both the parent and its workers.
const { Worker, isMainThread, parentPort, workerData } = require("worker_threads");
const { once } = require("events");

async function parent() {
  const worker = new Worker(__filename, { workerData: { factor: 3n } });
  const sent = new Map([["n", 14n]]);
  // Node may emit "exit" straight after "message", before any microtask.
  const exited = once(worker, "exit");
  worker.postMessage(sent);
  console.log(await once(worker, "message"), sent);
  console.log(await exited);
  const [error] = await once(new Worker("throw new RangeError('far')", { eval: true }), "error");
  console.log(error instanceof RangeError, error.message);
  console.log(await once(new Worker("process.exit(5)", { eval: true }), "exit"));
  try { structuredClone(() => {}) } catch (refusal) { console.log(refusal.name) }
}

if (isMainThread) parent();
else parentPort.once("message", (map) => parentPort.postMessage(map.set("n", map.get("n") * workerData.factor)));
