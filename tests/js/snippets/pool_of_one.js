process.env.UV_THREADPOOL_SIZE = 1;
const crypto = require('crypto');
const fs = require('fs');
crypto.pbkdf2('a', 'b', 100000, 16, 'sha512', () => console.log('slow hash'));
fs.stat(__filename, (err, stats) => console.log('stat had to wait', stats.isFile()));
setTimeout(() => console.log('timer'), 0);
