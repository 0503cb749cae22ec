// `Math.random` in a simulation, which follows the schedule.
//
// The first numbers come from `loop.random`, where a search steers them one by one. The rest come
// from a generator that it seeds (Doty-Humphrey's sfc32), because a call into Python is slow.

const { native } = require("./boot");

const FROM_THE_LOOP = 16;
const WORD = 2 ** 32;
const { floor } = Math;
let drawn = 0;
let a, b, c, counter;

function nextWord() {
  const word = (a + b + counter) | 0;
  counter = (counter + 1) | 0;
  a = b ^ (b >>> 9);
  b = (c + (c << 3)) | 0;
  c = (((c << 21) | (c >>> 11)) + word) | 0;
  return word >>> 0;
}

const seedWord = () => floor(native.random() * WORD) | 0;

function random() {
  if (drawn > FROM_THE_LOOP) return (nextWord() + (nextWord() >>> 11) / 2 ** 21) / WORD;
  if (drawn++ < FROM_THE_LOOP) return native.random();
  a = seedWord();
  b = seedWord();
  c = seedWord();
  counter = 1;
  return random();
}

module.exports = { random };
