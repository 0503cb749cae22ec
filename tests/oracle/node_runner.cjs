// Runs 0.js, 1.js and so on, each as the main script of a process of its own.
// It must also run on Node 10.
// Needs virtual_clock.c preloaded; real_node.py starts it.
// biome-ignore lint/style/useNodejsImportProtocol: Node 10 lacks the prefix.
const fs = require("fs");

const { count, virtualClock, fork } = JSON.parse(process.argv[2]);
const order = (name) => fs.existsSync(`/loopglass-oracle/${name}`);

// The real console.log queues a tick of its own, which is no part of the program.
console.log = (line) => void fs.writeSync(1, `${line}\n`);
// In one corner Node's own list of immediates breaks, and it throws for ever: NODE_BROKE.
process.on("uncaughtExceptionMonitor", (error) => {
  if (error instanceof TypeError && error.message.includes("_idleNext")) process.reallyExit(70);
});
// Node 10 has no such global.
// biome-ignore lint/style/useNodejsImportProtocol: as above.
if (!global.performance) global.performance = require("perf_hooks").performance;
// Loaded on first use: do that once, not in every copy.
performance.now();

for (let number = 0; number < count; number++) {
  if (fork && !order("fork")) continue;
  const program = new Function("require", fs.readFileSync(`${number}.js`, "utf8"));
  if (virtualClock) {
    global.advanceClock = (ms) => order(`block/${ms}`);
    order("start");
  }
  program(require);
  break;
}
