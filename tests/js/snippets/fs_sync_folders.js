const fs = require('fs');
const path = require('path');
const folder = path.join(__dirname, 'out', 'deep');
if (!fs.existsSync(folder)) fs.mkdirSync(folder, { recursive: true });
fs.writeFileSync(path.join(folder, 'a.json'), JSON.stringify({ a: 1 }));
fs.copyFileSync(path.join(folder, 'a.json'), 'out/b.json');
for (const entry of fs.readdirSync('out', { withFileTypes: true })) console.log(entry.name, entry.isDirectory());
console.log(fs.statSync('out/b.json').size);
for (const attempt of [() => fs.rmdirSync('out'), () => fs.mkdirSync('out'), () => fs.writeFileSync('no/such.txt', ''), () => fs.readFileSync('out')]) {
  try { attempt(); } catch (err) { console.log(err.code, err.syscall); }
}
fs.rmSync('out', { recursive: true, force: true });
console.log(fs.existsSync('out'));
