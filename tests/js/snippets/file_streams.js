const fs = require('fs');
const out = fs.createWriteStream('log.txt');
out.write('first line\n');
out.end('second line\n');
out.on('finish', () => {
  const input = fs.createReadStream('log.txt', { encoding: 'utf8', highWaterMark: 10 });
  input.on('data', (chunk) => console.log(JSON.stringify(chunk)));
  input.on('end', () => console.log('end'));
  input.on('close', () => fs.unlinkSync('log.txt'));
});
