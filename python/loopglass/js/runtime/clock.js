// `performance` and `Date`, on the loop's clock, and a simulation's `Math.random`.

const { native } = require("./boot");
const { defineLazily, settings, withNamedGaps } = require("./host");

const EngineDate = globalThis.Date;
const { timeOrigin } = settings;
const now = () => Math.floor(timeOrigin + native.now());

function Date(...args) {
  if (!new.target) return new EngineDate(now()).toString();
  return Reflect.construct(EngineDate, args.length ? args : [now()], new.target);
}
Object.setPrototypeOf(Date, EngineDate);
Date.prototype = EngineDate.prototype;
EngineDate.prototype.constructor = Date;
EngineDate.now = now;

const performance = withNamedGaps("performance", { now: () => native.now(), timeOrigin });
const TIMELINE =
  "clearMarks clearMeasures getEntries getEntriesByName getEntriesByType mark measure";
for (const name of TIMELINE.split(" ")) {
  defineLazily(performance, name, () => require("./timeline")[name]);
}

if (settings.isSimulated) {
  let draw;
  const random = () => {
    draw ??= require("./random").random;
    return draw();
  };
  Math.random = random;
}

module.exports = { Date, performance };
