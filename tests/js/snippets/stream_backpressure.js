const { Writable } = require('node:stream');
const slow = new Writable({ highWaterMark: 4, write(chunk, _, done) { setImmediate(done); } });
let n = 0;
(function fill() {
  while (n < 5) {
    const room = slow.write('ab');
    console.log('write', n++, room);
    if (!room) return slow.once('drain', () => { console.log('drain'); fill(); });
  }
  slow.end(() => console.log('finished'));
})();
