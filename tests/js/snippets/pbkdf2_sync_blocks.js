const { pbkdf2Sync } = require('node:crypto');
const start = performance.now();
setTimeout(() => console.log('timer was late:', performance.now() - start > 15), 1);
const key = pbkdf2Sync('password', 'salt', 200000, 32, 'sha256');
console.log(key.toString('base64'));
