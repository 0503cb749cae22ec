// The marks and measures of `performance`, and `PerformanceObserver`, on both hosts.

const { named } = require("./bridge");
const { performance } = require("./clock");
const { checkCallback, isNode, unsupported } = require("./host");

const TYPES = ["mark", "measure"];
const observers = new Map(); // for each that observes: its callback, types and waiting entries
let entries = [];
let isPlanned = false;

class PerformanceEntry {
  constructor(name, entryType, startTime, duration, detail) {
    Object.assign(this, { name: `${name}`, entryType, startTime, duration });
    this.detail = detail === undefined ? null : structuredClone(detail);
  }

  toJSON() {
    return { ...this };
  }
}
class PerformanceMark extends PerformanceEntry {}
class PerformanceMeasure extends PerformanceEntry {}

function gettersFor(read) {
  const getEntries = () => read().toSorted((one, other) => one.startTime - other.startTime);
  return {
    getEntries,
    getEntriesByName: (name, type) =>
      getEntries().filter((one) => one.name === `${name}` && (!type || one.entryType === type)),
    getEntriesByType: (type) => getEntries().filter((one) => one.entryType === type),
  };
}

// A callback for each observer that has entries.
function* deliveries() {
  isPlanned = false;
  for (const [observer, { callback }] of [...observers]) {
    const taken = observer.takeRecords();
    const list = gettersFor(() => taken);
    if (taken.length) yield named(callback, () => void callback.call(observer, list, observer));
  }
}

function planDelivery() {
  if (isPlanned) return;
  isPlanned = true;
  if (isNode) {
    const deliver = () => deliveries().forEach((callback) => void callback());
    return void require("./timers").timers.setImmediate(named("PerformanceObserver", deliver));
  }
  const { nextTask, perform, step } = require("./page");
  nextTask("PerformanceObserver")(() => perform(deliveries().map(step)));
}

function add(entry) {
  entries.push(entry);
  for (const { types, waiting } of observers.values()) {
    if (!types.has(entry.entryType)) continue;
    waiting.push(entry);
    planDelivery();
  }
  return entry;
}

function timeOf(mark) {
  if (mark === undefined || typeof mark === "number") return mark;
  const found = entries.findLast((one) => one.entryType === "mark" && one.name === `${mark}`);
  if (found) return found.startTime;
  const message = isNode
    ? `The "${mark}" performance mark has not been set`
    : `The mark '${mark}' does not exist.`;
  throw new DOMException(message, "SyntaxError");
}

function mark(name, options) {
  const start = options?.startTime ?? performance.now();
  return add(new PerformanceMark(name, "mark", start, 0, options?.detail));
}

function measure(name, from, to) {
  const options = Object(from) === from ? from : { start: from ?? undefined };
  const [first, last] = [timeOf(options.start), timeOf(to ?? options.end)];
  const { duration, detail } = options;
  const end =
    last ?? (first === undefined || duration === undefined ? performance.now() : first + duration);
  const start = first ?? (duration === undefined ? 0 : end - duration);
  return add(new PerformanceMeasure(name, "measure", start, end - start, detail));
}

const clearing = (type) => (name) => {
  entries = entries.filter((one) => one.entryType !== type || (name ?? one.name) !== one.name);
};

class PerformanceObserver {
  static supportedEntryTypes = Object.freeze([...TYPES]);
  #callback;

  constructor(callback) {
    this.#callback = checkCallback(callback);
  }

  observe({ type, entryTypes = [type], buffered } = {}) {
    if (entryTypes[0] === undefined) throw new TypeError("observe() needs `type` or `entryTypes`");
    const other = entryTypes.find((one) => !TYPES.includes(one));
    if (other) throw unsupported(`Observing entries of the type '${other}'`);
    const { types = [], waiting = [] } = observers.get(this) ?? {};
    const wanted = new Set([...(type ? types : []), ...entryTypes]);
    observers.set(this, { callback: this.#callback, types: wanted, waiting });
    if (type && buffered) waiting.push(...entries.filter((one) => one.entryType === type));
    if (waiting.length) planDelivery();
  }

  takeRecords() {
    return observers.get(this)?.waiting.splice(0) ?? [];
  }

  disconnect() {
    observers.delete(this);
  }
}

module.exports = {
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
  clearMarks: clearing("mark"),
  clearMeasures: clearing("measure"),
  mark,
  measure,
  ...gettersFor(() => entries),
};
