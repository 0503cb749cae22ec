const fs = require('fs');
fs.open(__filename, 'r', (err, fd) => {
  const buffer = Buffer.alloc(8);
  fs.read(fd, buffer, 0, 8, 0, (err, count) => {
    console.log(count, buffer.toString());
    fs.close(fd, () => console.log('closed'));
    setImmediate(() => console.log('immediate'));
  });
});
