const rx = require("rxjs");

const { asapScheduler, asyncScheduler, queueScheduler } = rx;
const schedulers = { asyncScheduler, asapScheduler, queueScheduler };
for (const [name, scheduler] of Object.entries(schedulers)) {
  rx.of(name).pipe(rx.observeOn(scheduler)).subscribe(console.log);
}
Promise.resolve().then(() => console.log("promise"));
process.nextTick(() => console.log("tick"));
async function* letters() {
  yield* "ab";
}
rx.from(letters()).subscribe(console.log);
const squares = rx.interval(20).pipe(
  rx.take(3),
  rx.concatMap(async (n) => n * n),
  rx.toArray(),
);
rx.lastValueFrom(squares).then(console.log);
