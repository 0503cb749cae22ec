import PQueue from "p-queue";

const queue = new PQueue({ concurrency: 1, timeout: 20 });
queue.addEventListener("active", () => console.log("active", queue.size, queue.pending));
queue.addEventListener("idle", () => console.log("idle"));
queue.add(async () => console.log("first"));
queue.add(() => console.log("low"), { priority: -1 });
queue.add(() => console.log("high"), { priority: 1 });
queue.add(() => new Promise(() => {})).catch((error) => console.log(error.name));
const controller = new AbortController();
const { signal } = controller;
queue.add(() => console.log("never"), { signal }).catch((error) => console.log(error.name));
controller.abort();
process.nextTick(() => console.log("tick"));
await queue.onIdle();
console.log("done");
