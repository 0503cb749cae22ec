// How the program's values cross to Python, and how Python's objects are kept alive from here.

const { native } = require("./boot");
const {
  AsyncFunctionPrototype,
  functionText,
  getPrototypeOf,
  matchOf,
  newField,
  uncurry,
} = require("./intrinsics");

// The engine's binding would change a string, null or bigint, so these travel in a box.
// That leaves null to mean undefined, and strings free to carry instructions for Python.
class Box {
  #value;

  constructor(value) {
    this.#value = value;
  }

  static wire(value) {
    const changes = value === null || typeof value === "string" || typeof value === "bigint";
    return changes ? new Box(value) : value;
  }

  static unwire(wired) {
    if (typeof wired !== "object") return wired;
    if (wired === null) return undefined;
    return #value in wired ? wired.#value : wired;
  }
}

// A result is one value, so one that needs an instruction waits here for Python to take it.
let parcel;

function withParcel(instruction, value) {
  parcel = value;
  return instruction;
}

function takeParcel() {
  const value = parcel;
  parcel = undefined;
  return Box.wire(value);
}

const thrown = (error) => withParcel("throw", error);

// Python keeps an object under a handle for as long as its front is alive here.
const MIN_SWEEP_INTERVAL = 1024;
const MIN_FOR_CYCLES = 4096; // living fronts, below which no cycles are looked for
const fronts = [];
let cyclesAt = MIN_FOR_CYCLES;
let untilSweep = MIN_SWEEP_INTERVAL;

function releaseDead() {
  let dead = "";
  let living = 0;
  for (let handle = 0; handle < fronts.length; handle++) {
    if (fronts[handle]?.deref()) living++;
    else if (fronts[handle]) {
      fronts[handle] = undefined;
      dead += ` ${handle}`;
    }
  }
  native.release(dead);
  return living;
}

function sweep() {
  let living = releaseDead();
  if (living >= cyclesAt) {
    if (native.collectCycles()) living = releaseDead();
    cyclesAt = Math.max(MIN_FOR_CYCLES, 4 * living);
  }
  untilSweep = Math.max(MIN_SWEEP_INTERVAL, living, fronts.length >> 2);
}

function attach(front, handle) {
  fronts[handle] = new WeakRef(front);
  untilSweep--;
  return handle;
}

// Only between crossings: a handle on its way here may still have a dead front.
function sweepIfDue() {
  if (untilSweep <= 0) sweep();
}

const frontOf = (handle) => fronts[handle]?.deref();

const ORIGIN = /\/\*@lg\w* (\d+) (\d+) (\d+)\*\/}$/;
const slice = uncurry(String.prototype.slice);
const namelessLabels = { __proto__: null };

// A word that stands for one of the runtime's functions, which the language gives no name.
const Nicknamed = newField();

// It tells a function from the others on its line, by way of the comment that ends its text.
function namelessLabel(callback) {
  if (Nicknamed.of(callback)) return `(anonymous)\n${Nicknamed.of(callback)}`;
  const isAsync = getPrototypeOf(callback) === AsyncFunctionPrototype;
  const written = (isAsync && require("./coroutines").bodyOf(callback)) || callback;
  const ending = slice(functionText(written), -50);
  if (namelessLabels[ending] === undefined) {
    const origin = matchOf(ORIGIN, ending);
    const label = origin && native.namelessLabel(origin[1] | 0, origin[2] | 0, origin[3] | 0);
    namelessLabels[ending] = label || "(anonymous)";
  }
  return namelessLabels[ending];
}

// The name under which a callback's step is shown.
function nameOf(callback) {
  const name = callback.name;
  if (typeof name === "string" && name) return name.toWellFormed();
  return $lgMarking && typeof callback === "function" ? namelessLabel(callback) : "(anonymous)";
}

// Runs a callback whose result nobody wants.
function run(callback, argument) {
  try {
    callback(argument);
  } catch (error) {
    return thrown(error);
  }
}

const { wire, unwire } = Box;
module.exports = {
  Nicknamed,
  attach,
  frontOf,
  nameOf,
  run,
  sweepIfDue,
  takeParcel,
  thrown,
  unwire,
  wire,
  withParcel,
};
