const cluster = require('cluster');
const net = require('net');
if (cluster.isPrimary) {
  for (const event of ['fork', 'online', 'disconnect']) cluster.on(event, (worker) => console.log(event, worker.id));
  cluster.on('exit', (worker, code, signal) => {
    console.log('exit', worker.id, code, signal, worker.exitedAfterDisconnect);
    if (worker.id === 1) cluster.fork().on('message', function () { this.kill(); });
  });
  cluster.fork().on('listening', function ({ port }) {
    net.connect(port, '127.0.0.1').end('ping').on('data', (data) => console.log(`${data}`)).on('close', () => this.disconnect());
  });
} else if (cluster.worker.id === 1) {
  net.createServer((socket) => socket.pipe(socket)).listen(0, '127.0.0.1');
} else {
  process.on('SIGTERM', (name) => { console.log('got', name); process.exit(7); });
  setTimeout(() => process.send('ready'), 100);
}
