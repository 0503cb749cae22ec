// Six hashes share four threads, so the last two finish a whole hash later.
const crypto = require('crypto');
const start = Date.now();
const ends = [];
for (let i = 0; i < 6; i++) {
  crypto.pbkdf2('secret', 'salt', 100000, 64, 'sha512', (err, key) => {
    ends.push(Date.now() - start);
    console.log('hash', ends.length, err, key.toString('hex').slice(0, 12));
  });
}
setImmediate(() => console.log('the loop is free meanwhile'));
console.log('started');
