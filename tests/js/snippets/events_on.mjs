import { EventEmitter, on, once } from 'node:events';
const clock = new EventEmitter();
let n = 0;
const timer = setInterval(() => clock.emit('tick', ++n), 10);
console.log('first', await once(clock, 'tick'));
for await (const [tick] of on(clock, 'tick')) {
  console.log(tick);
  if (tick === 4) break;
}
clearInterval(timer);
console.log(clock.listenerCount('tick'));
