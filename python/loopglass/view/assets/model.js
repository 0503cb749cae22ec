// Questions about the view model, whose tables are described in ../rows.py.

export const model = JSON.parse(document.getElementById("model").textContent);
export const { jobs, placements, moments, calls, crowds, ranks, output, spans, messages, strings } =
  model;
export const { sleeps, promises, handlers } = model;

// A column travels in blocks, each as the differences between its values. Times are microseconds.
const TIMES = ["time", "clock", "started_at", "ended_at", "due", "since", "until", "sent_at"];
function decode(texts, unit) {
  const blocks = texts.map((text) => JSON.parse(`[${text}]`));
  const length = blocks.reduce((rows, block) => rows + block.length, 0);
  const values = new (unit === 1 ? Int32Array : Float64Array)(length);
  let row = 0;
  for (const block of blocks) {
    for (let at = 0, sum = 0; at < block.length; at++) {
      sum += block[at];
      values[row++] = sum / unit;
    }
  }
  return values;
}
const TABLES = [jobs, placements, moments, calls, crowds, ranks, output, spans, messages];
for (const table of [...TABLES, sleeps, promises, handlers]) {
  for (const name in table) table[name] = decode(table[name], TIMES.includes(name) ? 1000 : 1);
}

export const PICK = 0;
export const RUN = 1;
export const SLEEP = 2;
export const DRAW = 3;
export const END = 4;
export const lastMoment = moments.kind.length - 1;
export const deepestCall = calls.depth.reduce((a, b) => Math.max(a, b), 0);

export const labelOf = (job) => strings[jobs.label[job]];
export const callName = (call) => strings[calls.name[call]];
export const queueOf = (job) => (job < 0 ? "" : strings[jobs.queue[job]]);

// The jobs that a package queued, and that neither print nor run the program's own code.
export const foldable = new Set(
  [...jobs.package.keys()].filter((job) => strings[jobs.package[job]]),
);
for (const job of calls.job) foldable.delete(job);
for (const moment of output.moment) foldable.delete(moments.job[moment]);

const foldBox = document.getElementById("fold");
export const isFolded = (job) => foldBox.checked && foldable.has(job);

// The first moment from this one on, in `direction` (1 or -1), that is not folded away.
export function unfolded(moment, direction) {
  let at = moment;
  while (at > 0 && at < lastMoment && isFolded(moments.job[at])) at += direction;
  return at;
}

// The first index below `length` that passes `test`, which must be false and then true.
export function firstIndex(length, test) {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Job -> its place, for the queues whose order at this moment is not that of the placements.
function ranksAt(moment) {
  const places = new Map();
  let row = firstIndex(ranks.job.length, (other) => ranks.moment[other] >= moment);
  for (; ranks.moment[row] === moment; row++) places.set(ranks.job[row], row);
  return places;
}

// Queue name -> its size and its first `limit` placements, in the order that the core gave.
export function queuesAt(moment, limit) {
  const places = ranksAt(moment);
  const found = new Map();
  for (const table of [placements, crowds]) {
    const { first, last, loop, queue } = table;
    let entry;
    for (let row = 0; row < first.length; row++) {
      if (first[row] > moment || last[row] < moment || loop[row] !== moments.loop[moment]) continue;
      if (entry?.queue !== queue[row]) {
        const name = strings[queue[row]];
        entry = found.get(name) ?? { queue: queue[row], size: 0, head: [], ranked: [] };
        found.set(name, entry);
      }
      if (table === crowds) entry.size += crowds.size[row];
      else if (entry.size++ < limit) entry.head.push(row);
      if (table === placements && places.has(placements.job[row])) entry.ranked.push(row);
    }
  }
  const placeOf = (placement) => places.get(placements.job[placement]);
  for (const entry of found.values()) {
    if (entry.ranked.length) entry.head = entry.ranked.sort((a, b) => placeOf(a) - placeOf(b));
  }
  return found;
}

// The calls in progress, innermost first, each with the line that it has reached.
export function stackAt(moment) {
  const frames = [];
  let line = moments.line[moment];
  for (let call = moments.call[moment]; call >= 0; call = calls.parent[call]) {
    frames.push({ name: callName(call), source: calls.source[call], line });
    line = calls.caller_line[call];
  }
  return frames;
}

// The nearest moment in `direction` (1 or -1) at which the loop picks a step.
export function neighbouringPick(moment, direction) {
  let at = moment + direction;
  const isStop = () => moments.kind[at] === PICK && !isFolded(moments.job[at]);
  while (at > 0 && at < lastMoment && !isStop()) at += direction;
  return at;
}
