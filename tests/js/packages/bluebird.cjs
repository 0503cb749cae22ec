const Bluebird = require("bluebird");

setImmediate(() => console.log("immediate"));
Bluebird.resolve(1).then((n) => console.log("bluebird", n));
Promise.resolve(2).then((n) => console.log("native", n));
process.nextTick(() => console.log("tick"));
(async () => {
  console.log(await Bluebird.map([1, 2, 3], (n) => Bluebird.delay(1, n * 2), { concurrency: 1 }));
  await new Bluebird(() => {})
    .timeout(5)
    .catch(Bluebird.TimeoutError, (error) => console.log(error.message))
    .finally(() => console.log("finally"));
  console.log(await Bluebird.promisify((n, done) => done(null, n + 1))(1));
})();
