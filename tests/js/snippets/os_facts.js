const os = require('os');
console.log(os.cpus().length > 0, os.availableParallelism() > 0, typeof os.cpus()[0].model);
console.log(os.platform() === process.platform, typeof os.hostname(), os.totalmem() >= os.freemem());
console.log(os.EOL.endsWith('\n'), typeof os.homedir(), os.uptime() > 0, os.loadavg().length);
