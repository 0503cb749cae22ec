// Async generators and `for await` take the ticks that the language gives them.
let round = 0;
queueMicrotask(function count() { if (++round < 200) queueMicrotask(count) });
const log = (...values) => console.log(round, ...values);

async function* numbers(name) {
  try {
    log(name, "got", yield 1);
    yield Promise.resolve(2);
    yield* [3, Promise.resolve(4)];
    log(name, "inner gave", yield* (async function* () { yield 5; return "end" })());
    return Promise.resolve(6);
  } finally {
    await null;
    log(name, "closed");
  }
}
(async () => { for await (const n of numbers("all")) log("all", n) })();
(async () => { for await (const n of numbers("break")) if (n === 3) break; log("after break") })();
(async () => {
  outer: for await (const a of [1, Promise.resolve(2)]) {
    for await (var b of numbers("nested")) { if (b === 2) continue outer; log(a, b) }
  }
  try { for await (const n of numbers("throw")) throw n } catch (error) { log("caught", error) }
  try { for await (const n of [Promise.reject("no")]) log(n) } catch (error) { log("caught", error) }
  try { for await (const n of 5) log(n) } catch (error) { log(error instanceof TypeError) }
})();

const queued = numbers("queued");
for (const ask of [queued.next(), queued.next("x"), queued.return("early"), queued.next()]) ask.then(log);
const unstarted = numbers("unstarted");
unstarted.throw("thrown").catch(log);
unstarted.return(Promise.resolve("late")).then(log);
setTimeout(() => Array.fromAsync(numbers("fromAsync"), (n) => n * 2).then(console.log));
