const cluster = require('cluster');
if (cluster.isPrimary) {
  console.log('primary');
  const worker = cluster.fork({ ROLE: 'adder' });
  worker.on('online', () => worker.send({ numbers: [1, 2, 3] }));
  worker.on('message', (sum) => { console.log('sum', sum); worker.send('stop'); });
  cluster.on('exit', (worker, code, signal) => console.log('worker', worker.id, 'exited', code, signal));
} else {
  console.log('worker', cluster.worker.id, process.env.ROLE);
  process.on('message', (message) => {
    if (message === 'stop') process.exit(3);
    process.send(message.numbers.reduce((a, b) => a + b));
  });
}
