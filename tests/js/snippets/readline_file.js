const fs = require('fs');
const readline = require('readline');
async function main() {
  const lines = readline.createInterface({ input: fs.createReadStream(__filename), crlfDelay: Infinity });
  let count = 0;
  for await (const line of lines) if (line.includes('require')) count++;
  console.log(count, 'lines mention it');
}
main();
