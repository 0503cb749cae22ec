const assert = require('node:assert/strict');
const order = [];
setTimeout(() => order.push('timeout'));
process.nextTick(() => order.push('tick'));
queueMicrotask(() => order.push('microtask'));
setTimeout(async () => {
  assert.deepEqual(order, ['tick', 'microtask', 'timeout']);
  await assert.rejects(Promise.reject(new Error('no')), /no/);
  try { assert.equal(1, 2, 'they differ'); } catch (err) { console.log(err.name, err.code); }
  console.log('passed');
}, 20);
