import fs from 'node:fs';
import { Readable, Transform } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
const upper = new Transform({ transform: (chunk, _, done) => done(null, `${chunk}`.toUpperCase()) });
await pipeline(Readable.from(['a', 'b']), fs.createWriteStream('in.txt'));
await pipeline(fs.createReadStream('in.txt'), upper, fs.createWriteStream('out.txt'));
await finished(fs.createReadStream('out.txt').on('data', (data) => console.log(`${data}`)));
await pipeline(fs.createReadStream('none'), fs.createWriteStream('out.txt')).catch((error) => console.log(error.code));
await pipeline(Readable.from(['last\n']), process.stdout);
