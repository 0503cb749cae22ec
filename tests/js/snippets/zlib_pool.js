const zlib = require('zlib');
zlib.gzip('loop '.repeat(1000), (err, packed) => {
  console.log('smaller:', packed.length < 100);
  zlib.gunzip(packed, (err, text) => console.log(text.length));
});
console.log('compressing');
