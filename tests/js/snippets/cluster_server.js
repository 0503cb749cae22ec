const cluster = require('node:cluster');
const http = require('node:http');
if (cluster.isPrimary) {
  let listening = 0;
  for (let i = 0; i < 2; i++) cluster.fork();
  cluster.on('listening', async (worker, address) => {
    if (++listening < 2) return;
    const response = await fetch(`http://127.0.0.1:${address.port}/`);
    console.log(await response.text());
    for (const id in cluster.workers) cluster.workers[id].kill();
  });
  cluster.on('exit', (worker, code, signal) => console.log('exit', code, signal));
} else {
  http.createServer((req, res) => res.end('hello from a worker')).listen(0, '127.0.0.1');
}
