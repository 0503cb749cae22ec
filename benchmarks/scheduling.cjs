// The same work on Node: node scheduling.cjs WORK COUNT [ARGUMENT_AS_JSON] prints CPU ns for each.
const nothing = () => {};
const queues = {
  queue_microtask: queueMicrotask,
  next_tick: process.nextTick,
  set_immediate: setImmediate,
};

const works = {
  chain(count, queue) {
    const enqueue = queues[queue];
    let left = count;
    const link = () => --left && enqueue(link);
    enqueue(link);
  },
  burst(count, queue) {
    for (let i = 0; i < count; i++) queues[queue](nothing);
  },
  timers(count, delays) {
    for (let i = 0; i < count; i++) setTimeout(nothing, delays[i % delays.length]);
  },
  cleared_timers(count) {
    for (let i = 0; i < count; i++) clearTimeout(setTimeout(nothing, 1000));
  },
  async promises(count) {
    for (let i = 0; i < count; i++) {
      const { promise, resolve } = Promise.withResolvers();
      queueMicrotask(() => resolve(1));
      await promise;
    }
  },
  coroutines(count) {
    const work = async () => {
      await Promise.resolve();
      return 1;
    };
    return Promise.all(Array.from({ length: count }, work));
  },
};

const [work, count, argument = "null"] = process.argv.slice(2);
const ROUNDS = 3;
const times = [];
let started;
process.on("beforeExit", () => {
  if (started) {
    const { user, system } = process.cpuUsage(started);
    times.push(((user + system) * 1000) / count);
  }
  if (times.length === ROUNDS) return;
  setImmediate(() => {
    started = process.cpuUsage();
    works[work](Number(count), JSON.parse(argument));
  });
});
process.on("exit", () => console.log(Math.min(...times)));
