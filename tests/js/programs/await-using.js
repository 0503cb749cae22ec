let round = 0;
const log = (...words) => console.log(round, ...words);
(async () => { while (round < 60) { await null; round++; } })();

const later = (name) => ({ async [Symbol.asyncDispose]() { log("async", name) } });
const now = (name) => ({ [Symbol.dispose]() { log("sync", name) } });
const failing = (name) => ({ [Symbol.dispose]() { throw new Error(name) } });

(async () => {
  { await using a = later("a"), b = now("b"); using c = now("c"); log("body") }
  { await using nothing = null, more = undefined }
  log("after null");
  try { await using a = failing("a"); throw new Error("body") }
  catch (error) { log(error.name, error.error.message, error.suppressed.message) }
  try { await using wrong = {} } catch (error) { log(error.name) }
  outer: for (await using each of [later(1), later(2)]) { for (;;) continue outer }
  for (await using once = later("for"); ; ) break;
  log(await (async () => { await using a = later("returning"); return "returned" })());

  const stack = new AsyncDisposableStack();
  stack.use(later("used"));
  stack.adopt("adopted", log);
  stack.defer(() => log("deferred"));
  { await using moved = stack.move(); log(stack.disposed, moved.disposed) }
  { await using letters = (async function* () { try { yield "a" } finally { log("closed") } })();
    log((await letters.next()).value) }
})();
