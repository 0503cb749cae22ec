const _ = require("lodash");

const debounced = _.debounce((n) => console.log("debounced", n), 40);
const throttled = _.throttle((n) => console.log("throttled", n), 5000, { trailing: false });
for (const n of _.range(3)) {
  debounced(n);
  throttled(n);
}
_.defer(() => console.log("deferred"));
Promise.resolve().then(() => console.log("promise"));
console.log(_.groupBy([1.2, 2.1, 2.4], Math.floor), _.template("hi <%= who %>")({ who: "you" }));
console.log(
  _.isFunction(async () => {}),
  _.cloneDeep({ list: [new Map([[1, 2]])] }),
);
