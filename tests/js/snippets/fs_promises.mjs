import { mkdtemp, writeFile, readdir, readFile, rm, open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
const folder = await mkdtemp(join(tmpdir(), 'lesson-'));
await Promise.all(['a', 'b', 'c'].map((name) => writeFile(join(folder, name), name.repeat(3))));
for (const name of await readdir(folder)) console.log(name, await readFile(join(folder, name), { encoding: 'utf8' }));
const file = await open(join(folder, 'a'), 'r');
try { console.log((await file.stat()).size, await file.readFile('utf8')); } finally { await file.close(); }
await rm(folder, { recursive: true });
await readdir(folder).catch((err) => console.log(err.code));
