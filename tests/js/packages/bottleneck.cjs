const Bottleneck = require("bottleneck");

const limiter = new Bottleneck({ maxConcurrent: 1, minTime: 5 });
limiter.on("idle", () => console.log("idle"));
limiter.on("failed", (error, { retryCount }) => {
  console.log("failed", error.message, retryCount);
  if (!retryCount) return 1;
});
const jobs = [
  limiter.schedule(async () => console.log("first") ?? 1),
  limiter.schedule(() => Promise.reject(new Error("second"))),
  limiter.wrap(async (n) => console.log("third") ?? n)(3),
];
Promise.allSettled(jobs).then((all) => console.log(all.map(({ status }) => status)));
