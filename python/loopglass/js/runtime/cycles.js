// While _cycles.py has the engine collect garbage, fronts hold what Python holds on their behalf.

const { Existing, push } = require("./intrinsics");
const { frontOf } = require("./values");

class Holder extends Existing {
  #values;

  static give(front, values) {
    (#values in front ? front : new Holder(front)).#values = values;
  }
}

let lent = [];
let islands = []; // for each, the handles of its fronts and a weak reference to its values

const lend = (value) => void push(lent, value);

function giveToEach(handles, values) {
  for (let index = 0; index < handles.length; index++) {
    const front = frontOf(handles[index]);
    if (front) Holder.give(front, values);
  }
}

// The values that were lent since the last call now live as long as any of these fronts does.
function tie(number, text) {
  const handles = text.split(" ");
  islands[number] = { handles, values: new WeakRef(lent) };
  giveToEach(handles, lent);
  lent = [];
}

// In place of a value that was freed, Python gets a function that does nothing.
const nothing = () => {};
const reclaim = (number, index) => islands[number].values.deref()?.[index] ?? nothing;

function untie() {
  for (let index = 0; index < islands.length; index++) giveToEach(islands[index].handles, null);
  islands = [];
}

module.exports = { lend, reclaim, tie, untie };
