const { exec } = require('child_process');
exec('echo hello', (err, stdout) => console.log(stdout.trim()));
console.log('spawned');
