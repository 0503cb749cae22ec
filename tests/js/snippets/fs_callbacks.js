const fs = require('fs');
fs.writeFile('notes.txt', 'one\n', (err) => {
  if (err) throw err;
  fs.appendFile('notes.txt', 'two\n', () => {
    fs.rename('notes.txt', 'kept.txt', () => {
      fs.readFile('kept.txt', 'utf8', (err, text) => {
        console.log(JSON.stringify(text));
        fs.unlink('kept.txt', (err) => {
          console.log('removed', err);
          fs.access('kept.txt', fs.constants.F_OK, (err) => console.log(err.message));
        });
      });
    });
  });
});
console.log('writing');
