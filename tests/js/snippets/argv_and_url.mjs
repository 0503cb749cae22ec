import { fileURLToPath, pathToFileURL } from 'node:url';
import path from 'node:path';
import process from 'node:process';
const file = fileURLToPath(import.meta.url);
console.log(path.basename(file), process.argv[1] === file, process.argv.slice(2));
if (import.meta.url === pathToFileURL(process.argv[1]).href) console.log('run directly');
const url = new URL('/search?q=event+loop&page=2', 'https://example.com');
console.log(url.pathname, url.searchParams.get('q'));
