// What a program can see of promises besides their order.
let round = 0;
queueMicrotask(function count() { if (++round < 30) queueMicrotask(count) });
const log = (...values) => console.log(round, ...values);

const odd = [undefined, null, -0, NaN, 2 ** 31, 2 ** 53, 1n << 70n, "", "throw", "1", "\0\ud800", Symbol.iterator, false, log];
for (const value of odd) {
  Promise.resolve(value).then((got) => Object.is(got, value) || log("changed", value));
  Promise.reject(value).catch((got) => Object.is(got, value) || log("changed", value));
}
Promise.all(odd).then((got) => log(got.every((one, index) => Object.is(one, odd[index]))));

const all = Promise.all([1, Promise.all([2, 3])]);
all.then((list) => list.push("pushed"));
all.then((list) => log(list));
const inner = Promise.all([]);
Promise.allSettled([inner]).then(async ([{ value }]) => log(value === await inner));
let nested = inner;
for (let depth = 0; depth < 2000; depth++) nested = Promise.all([nested]);
nested.then((list) => log(list));
Promise.allSettled([1, Promise.reject("no")]).then(log);
Promise.any([Promise.reject(1), Promise.reject(2)]).catch((e) => log(e instanceof AggregateError, e.errors, e.message));
Promise.race(new Set([new Promise(() => {}), "set"])).then(log);
Promise.all(5).catch((error) => log(error.name));
Promise.all([Promise.resolve(1), { then: (resolve) => resolve(log("thenable")) }]).then(log);
Promise.try((a) => { throw a }, "tried").catch(log);
Promise.resolve(1).then(2).then(Promise.resolve(3)).finally(4).then(log);
const cycle = Promise.resolve().then(() => cycle);
cycle.catch((error) => log(error instanceof TypeError));
Promise.resolve({ get then() { throw "getter" } }).catch(log);

class Logged extends Promise {
  then(...handlers) { log("then"); return super.then(...handlers) }
}
const logged = Logged.resolve("sub");
log(logged.then((value) => log(value)) instanceof Logged, Promise.resolve(logged) === logged);
(async () => log(await logged))();

const rejected = Promise.reject(3);
rejected.catch(() => {});
log(Promise.resolve({ a: 1 }), rejected, new Promise(() => {}), `${rejected}`, Promise.length);
try { new Promise() } catch (error) { log(error.message) }
setTimeout(() => {
  const own = Promise.resolve().then(() => own);
  own.catch((error) => console.log(String(error)));
}, 100);
