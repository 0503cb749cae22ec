const DataLoader = require("dataloader");

const loader = new DataLoader(async (keys) => {
  console.log("batch", keys);
  return keys.map((key) => (key === 4 ? new Error("no four") : key * 10));
});
loader.load(1).then(console.log);
Promise.resolve().then(() => loader.load(2).then(console.log));
process.nextTick(() => loader.load(3).then(console.log));
setImmediate(() => {
  loader.load(4).catch((error) => console.log(error.message));
  loader.loadMany([1, 5]).then(console.log);
});
