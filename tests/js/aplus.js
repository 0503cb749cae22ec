// Runs the Promises/A+ suite, given as `suiteFolder` and `suiteFiles`. It is written for Mocha,
// and this is as much of Mocha as it uses.

const TIME_LIMIT_MS = 2000;
const tests = [];
let group = { title: "", before: [], after: [] };

Object.assign(globalThis, {
  adapter: {
    resolved: (value) => Promise.resolve(value),
    rejected: (reason) => Promise.reject(reason),
    deferred: () => Promise.withResolvers(),
  },
  describe(title, define) {
    const outer = group;
    group = {
      title: `${outer.title} ${title}`,
      before: [...outer.before],
      after: [...outer.after],
    };
    define();
    group = outer;
  },
  specify: (title, body) => tests.push({ title: `${group.title} ${title}`, body, group }),
  beforeEach: (hook) => group.before.push(hook),
  afterEach: (hook) => group.after.unshift(hook),
});
for (const file of suiteFiles) require(`${suiteFolder}/${file}`);

let finish;
process.on("uncaughtException", (error) => finish(error));
process.on("unhandledRejection", () => {});

// With timers and no promises, so that the thing under test does not run its own tests.
function runFrom(index) {
  if (index === tests.length) return;
  const { title, body, group } = tests[index];
  const timer = setTimeout(() => done("timed out"), TIME_LIMIT_MS);
  let finished = false;
  function done(failure) {
    console.log(failure || finished ? `FAILED${title}: ${failure ?? "finished twice"}` : "passed");
    if (finished) return;
    finished = true;
    clearTimeout(timer);
    for (const hook of group.after) hook();
    setImmediate(runFrom, index + 1);
  }
  finish = done;
  for (const hook of group.before) hook();
  body(done);
  if (!body.length) done();
}
setImmediate(runFrom, 0);
