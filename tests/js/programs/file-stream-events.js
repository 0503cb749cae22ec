// The life of a file's read stream, with a tick, a microtask and an immediate from each event.
const { createReadStream } = require("node:fs");
const { join } = require("node:path");
const source = createReadStream(join(__dirname, "parts", "eight.dat"), { highWaterMark: 4 });
for (const name of ["open", "ready", "data", "end", "close"]) {
  source.on(name, (chunk) => {
    console.log(name === "data" ? `data ${chunk}` : name);
    process.nextTick(() => console.log("  tick after", name));
    queueMicrotask(() => console.log("  microtask after", name));
  });
}
