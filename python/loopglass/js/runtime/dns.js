// `dns.lookup`, which takes a thread of the pool.

const { checkType, coded, refuseOptions, wrongValue } = require("./arguments");
const { call } = require("./bridge");
const { checkCallback, settings, withNamedGaps } = require("./host");
const { pythonPart, runLater } = require("./pool");
const { capability } = require("./promise");
const { nextTick } = require("./timers");

const machine = pythonPart("machine", "Machine");

function notFound(hostname) {
  const why = settings.isSimulated ? " (a simulation knows only localhost)" : "";
  const details = { errno: -3008, syscall: "getaddrinfo", hostname };
  return coded(Error, "ENOTFOUND", `getaddrinfo ENOTFOUND ${hostname}${why}`, details);
}

// Gives the answer at once if the name is an address. Otherwise `done(error, answer)` gets it.
function start(hostname, given, model, done) {
  if (!checkType(hostname, "string", "hostname"))
    throw wrongValue("hostname", hostname, "must be a non-empty string");
  const options = typeof given === "number" ? { family: given } : { ...given };
  refuseOptions("dns.lookup", options, "hints order", { hints: 0, order: "verbatim" });
  const family = { IPv4: 4, IPv6: 6 }[options.family] ?? options.family ?? 0;
  if (![0, 4, 6].includes(family)) throw wrongValue("family", family, "must be one of: 0, 4, 6");
  const answerFrom = (pairs) => {
    const all = pairs.map(([address, family]) => ({ address, family }));
    if (options.verbatim === false) all.sort((left, right) => left.family - right.family);
    return options.all ? all : all[0];
  };
  const own = call(machine, "family_of", hostname);
  if (own) return answerFrom([[hostname, own]]);
  return runLater(call(machine, "look_up", hostname, family), model, (error, pairs) =>
    pairs?.length ? done(null, answerFrom(pairs)) : done(error ?? notFound(hostname)),
  );
}

function lookup(hostname, ...rest) {
  const callback = checkCallback(rest.pop());
  const spread = (answer) => (Array.isArray(answer) ? [answer] : [answer.address, answer.family]);
  const done = (error, answer) => (error ? callback(error) : callback(null, ...spread(answer)));
  const answer = start(hostname, rest[0], callback, done);
  if (answer) nextTick(callback, null, ...spread(answer));
  return {};
}

const promises = withNamedGaps("dns.promises", {
  lookup(hostname, options) {
    const { promise, resolve, reject } = capability();
    const done = (error, answer) => (error ? reject(error) : resolve(answer));
    const answer = start(hostname, options, `lookup ${hostname}`, done);
    if (answer) resolve(answer);
    return promise;
  },
});
lookup[Symbol.for("nodejs.util.promisify.custom")] = promises.lookup;

module.exports = withNamedGaps("dns", { lookup, promises });
