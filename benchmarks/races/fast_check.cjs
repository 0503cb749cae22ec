// Looks for the planted races with fast-check. Arguments: the folder with node_modules, the number
// of seeds, and the most runs. Prints [runs, CPU ms] for each race and seed; runs is null for a miss.
const [folder, seeds, numRuns] = process.argv.slice(2);
const fc = require(require.resolve("fast-check", { paths: [folder] }));

async function search(program, seed) {
  const property = fc.asyncProperty(fc.scheduler(), (scheduler) =>
    scheduler.waitFor(program(() => scheduler.schedule(Promise.resolve()))),
  );
  const started = process.cpuUsage();
  const found = await fc.check(property, { seed, numRuns: Number(numRuns), endOnFailure: true });
  const { user, system } = process.cpuUsage(started);
  return [found.failed ? found.numRuns : null, (user + system) / 1000];
}

async function main() {
  const races = [];
  for (const [program] of require("./planted.cjs")) {
    const searches = [];
    for (let seed = 0; seed < Number(seeds); seed++) searches.push(await search(program, seed));
    races.push(searches);
  }
  console.log(JSON.stringify(races));
}

main();
