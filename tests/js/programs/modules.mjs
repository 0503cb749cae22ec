// Imports are live, and a module that awaits does not hold up its siblings.
import slow from "./parts/slow.mjs";
import { count, increment as bump } from "./parts/counter.mjs";
import * as counter from "./parts/counter.mjs";
import old from "./parts/old.cjs";
import { setTimeout as sleep } from "node:timers/promises";
import fs, { readFile } from "fs/promises";

process.nextTick(() => console.log("tick"));
queueMicrotask(() => console.log("microtask"));
bump();
console.log(slow, count, counter.count, old, this, fs.readFile === readFile);
console.log(import.meta.url.endsWith("/modules.mjs"), typeof require);
await null;
console.log("after await");
console.log(await sleep(1, "slept"), (await import("./parts/counter.mjs")) === counter);
await import("./parts/missing.mjs").catch((error) => console.log(error instanceof Error));
