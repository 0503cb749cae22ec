// node http_fetch.cjs URL COUNT AT_ONCE prints the CPU µs of each fetch, after a warm-up.
const [url, count, atOnce] = process.argv.slice(2);

async function fetchMany() {
  for (let i = 0; i < Math.floor(count / atOnce); i++) {
    await (await fetch(url.replace("{}", i))).arrayBuffer();
  }
}

async function measure() {
  const started = process.cpuUsage();
  await Promise.all(Array.from({ length: atOnce }, fetchMany));
  const { user, system } = process.cpuUsage(started);
  return (user + system) / count;
}

measure().then(measure).then(console.log);
