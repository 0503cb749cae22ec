new PerformanceObserver((list) => {
  console.log(list.getEntries().map((entry) => `${entry.entryType} ${entry.name}`).join(", "));
}).observe({ entryTypes: ["measure"] });
performance.mark("start");
setTimeout(() => {
  performance.mark("end");
  const measure = performance.measure("wait", "start", "end");
  console.log(measure.duration >= 19, performance.getEntriesByType("mark").length);
  Promise.resolve().then(() => console.log("microtask"));
}, 20);
