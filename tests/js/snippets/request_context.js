const { AsyncLocalStorage } = require('async_hooks');
const context = new AsyncLocalStorage();
const log = (text) => console.log(`[${context.getStore()?.id ?? '-'}] ${text}`);
async function handle(wait) {
  log('start');
  await new Promise((resolve) => setTimeout(resolve, wait));
  require('crypto').randomBytes(4, () => log('end'));
}
context.run({ id: 1 }, handle, 60);
context.run({ id: 2 }, handle, 10);
log('outside');
