import pLimit from "p-limit";

const limit = pLimit(2);
async function job(name, ticks) {
  console.log("start", name, limit.activeCount, limit.pendingCount);
  while (ticks--) await null;
  if (name === "c") throw new Error("c failed");
  return name;
}
const all = Promise.allSettled(["a", "b", "c", "d"].map((name, n) => limit(job, name, 5 - n)));
(async () => {
  for (let round = 0; round < 20; round++) console.log("round", await round);
})();
console.log((await all).map(({ value, reason }) => value ?? reason.message));
console.log(await limit.map([1, 2, 3], async (n) => n * 2));
