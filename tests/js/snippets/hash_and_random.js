const crypto = require('crypto');
console.log(crypto.createHash('sha256').update('hello ').update('world').digest('hex'));
console.log(crypto.createHmac('sha1', 'key').update('message').digest('base64'));
console.log(crypto.createHash('md5').update('x').digest());
console.log(/^[0-9a-f-]{36}$/.test(crypto.randomUUID()));
crypto.randomBytes(8, (err, bytes) => console.log('random', err, bytes.length));
process.nextTick(() => console.log('tick'));
