const dns = require('dns');
dns.lookup('localhost', { family: 4 }, (err, address, family) => {
  console.log(err, address, family);
  dns.promises.lookup('127.0.0.1').then((found) => console.log(found));
});
Promise.resolve().then(() => console.log('microtask'));
console.log('asked');
