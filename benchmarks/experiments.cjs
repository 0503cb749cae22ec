// The peers of bench_experiments.py. Arguments: the folder with node_modules, a name, a count.
const [folder, name, count] = process.argv.slice(2);
const peer = (module) => require(require.resolve(module, { paths: [folder] }));

async function cpuMs(work) {
  const started = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(started);
  return [(user + system) / 1000, result];
}

// Draws schedules until `reads` promises have settled in every order. Gives the number of runs.
async function seeEveryOrder(fc, reads, seed) {
  const names = [..."abcdefgh".slice(0, reads)];
  const wanted = names.reduce((product, _, index) => product * (index + 1), 1);
  const orders = new Set();
  const property = fc.asyncProperty(fc.scheduler(), async (scheduler) => {
    const output = [];
    for (const name of names) {
      scheduler.schedule(Promise.resolve(name)).then(() => output.push(name));
    }
    await scheduler.waitAll();
    return orders.add(output.join("")).size < wanted;
  });
  return (await fc.check(property, { seed, numRuns: 1e7, endOnFailure: true })).numRuns;
}

const benchmarks = {
  // The median of seven seeds, after one to warm up.
  async orders(reads) {
    const fc = peer("fast-check");
    const results = [];
    for (let seed = 0; seed < 8; seed++) {
      results.push(await cpuMs(() => seeEveryOrder(fc, reads, seed)));
    }
    return results.slice(1).sort((a, b) => a[0] - b[0])[3];
  },
  async sleeps(sleeps) {
    const times = [];
    for (let round = 0; round < 5; round++) {
      const clock = peer("@sinonjs/fake-timers").createClock(0, sleeps + 1);
      const chain = async () => {
        for (let i = 0; i < sleeps; i++) await new Promise((wake) => clock.setTimeout(wake, 10));
      };
      times.push((await cpuMs(() => Promise.all([chain(), clock.runAllAsync()])))[0]);
    }
    return [Math.min(...times)];
  },
};

benchmarks[name](Number(count)).then((figures) => console.log(JSON.stringify(figures)));
