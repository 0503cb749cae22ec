// Where the program's promises meet the core's, which the Python package returns and resolves.

const { native } = require("./boot");
const { apply, isObject } = require("./intrinsics");
const { settle } = require("./promise");
const { attach, thrown, unwire, wire, withParcel } = require("./values");

// What a promise of the core's that is resolved with this value must do, as an instruction.
function resolution(value) {
  if (!isObject(value)) return wire(value);
  try {
    const method = value.then;
    if (typeof method !== "function") return value;
    return withParcel("thenable", (handle) => subscribe(handle, value, method));
  } catch (error) {
    return thrown(error);
  }
}

// Python keeps the promise's two resolving functions under the handle.
function subscribe(handle, thenable, method) {
  let front = {};
  attach(front, handle);
  const once = (outcomeOf) => (value) => {
    const keptAlive = front;
    front = null;
    if (keptAlive) native.resolve(handle, outcomeOf(value));
  };
  const reject = once(thrown);
  try {
    apply(method, thenable, [once(resolution), reject]);
  } catch (error) {
    reject(error);
  }
}

const settleFollower = (promise, failed, outcome) => void settle(promise, failed, unwire(outcome));

module.exports = { resolution, settleFollower };
