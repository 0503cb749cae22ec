const start = process.hrtime.bigint();
process.on('exit', (code) => console.log('exit', code));
process.once('beforeExit', () => setImmediate(() => console.log('one more turn')));
process.stdout.write(`${typeof process.memoryUsage().heapUsed} ${typeof process.pid} ${process.cwd() === __dirname}\n`);
setTimeout(() => console.log(process.hrtime.bigint() - start > 5_000_000n, process.uptime() > 0), 10);
