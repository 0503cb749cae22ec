// Does import() let the microtasks and an immediate go first? Once for a new file, once cached.
async function race(label) {
  let rounds = 0;
  let checked = false;
  setImmediate(() => (checked = true));
  (async () => { while (rounds < 200) { await null; rounds++; } })();
  await import("./parts/plugin.mjs");
  console.log(label, "| microtasks ran dry:", rounds === 200, "| immediate ran:", checked);
  await new Promise((resolve) => setTimeout(resolve, 20));
}
await race("new");
await race("cached");
