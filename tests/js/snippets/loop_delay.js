const { monitorEventLoopDelay } = require('perf_hooks');
const delay = monitorEventLoopDelay({ resolution: 10 });
delay.enable();
setTimeout(() => { const end = Date.now() + 200; while (Date.now() < end); }, 50);
setTimeout(() => {
  delay.disable();
  console.log('blocked:', delay.max / 1e6 > 190, 'usually fine:', delay.percentile(50) / 1e6 < 50, delay.mean > delay.min);
}, 400);
