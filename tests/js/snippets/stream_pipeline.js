const { Readable, Transform, Writable, pipeline } = require('stream');
const upper = new Transform({ transform(chunk, encoding, done) { done(null, chunk.toString().toUpperCase()); } });
const sink = new Writable({ write(chunk, encoding, done) { console.log('got', chunk.toString()); setTimeout(done, 5); } });
pipeline(Readable.from(['a', 'b', 'c']), upper, sink, (err) => console.log('done', err));
console.log('piping');
