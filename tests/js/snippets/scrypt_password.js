const { scrypt, randomBytes, timingSafeEqual } = require('crypto');
const { promisify } = require('util');
const derive = promisify(scrypt);
async function store(password) {
  const salt = randomBytes(16).toString('hex');
  return `${salt}:${(await derive(password, salt, 32)).toString('hex')}`;
}
async function check(password, stored) {
  const [salt, hex] = stored.split(':');
  return timingSafeEqual(Buffer.from(hex, 'hex'), await derive(password, salt, 32));
}
store('hunter2').then(async (stored) => {
  console.log(stored.length, await check('hunter2', stored), await check('nope', stored));
});
console.log('hashing');
