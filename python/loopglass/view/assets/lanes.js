// Lays the run out as lanes of bars, along an axis that goes from 0 to 1.

import { clamp, formatMs, formatNumber } from "./dom.js";
import {
  callName,
  calls,
  deepestCall,
  firstIndex,
  isFolded,
  jobs,
  labelOf,
  lastMoment,
  messages,
  model,
  moments,
  placements,
  queueOf,
  spans,
  strings,
} from "./model.js";

const MAX_QUEUE_ROWS = 6;
const MAX_WAITING_ROWS = 24;
const MAX_CALL_ROWS = 6;
const OWN_ROW_DEPTH = 8;

// While one loop blocks, the moments of others go by: a place must agree with its time.
function momentNear(moment, time) {
  if (!(moments.time[Math.ceil(moment)] < time)) return moment;
  return firstIndex(lastMoment + 1, (other) => moments.time[other] >= time);
}

// Gives the share of all moments that come before a position. Those folded away don't count.
function makeShares() {
  const counts = new Int32Array(lastMoment + 2);
  moments.job.forEach((job, moment) => {
    counts[moment + 1] = counts[moment] + (isFolded(job) ? 0 : 1);
  });
  return (position) => {
    const moment = Math.min(Math.floor(position), lastMoment);
    const width = counts[moment + 1] - counts[moment];
    return (counts[moment] + width * (position - moment)) / counts.at(-1);
  };
}

// On the virtual clock most code takes no time, so by default each moment gets some width too.
export function makeAxis(toScale) {
  const start = moments.time[0];
  const duration = Math.max(0, moments.time[lastMoment] - start);
  const timeShare = duration <= 0 ? 0 : toScale ? 1 : Math.min(0.45, duration / 25);
  const shareBefore = makeShares();
  const place = (moment, time) =>
    (1 - timeShare) * shareBefore(momentNear(Math.max(0, moment), time)) +
    (timeShare && (timeShare * Math.max(0, time - start)) / duration);
  return { place, start, duration, toScale: timeShare === 1 };
}

function makeLanes(loop) {
  const lane = (name, maxRows, queue = "") => [name, { name, queue, maxRows, bars: [], rows: 1 }];
  return new Map([
    lane("script", 1),
    ...loop.queues.map((queue) => lane(queue, MAX_QUEUE_ROWS, queue)),
    lane("not yet due", MAX_WAITING_ROWS),
    lane("I/O in flight", MAX_WAITING_ROWS),
    ...[...new Set(spans.lane)].map((name) => lane(strings[name], 2)),
    lane("calls", MAX_CALL_ROWS),
  ]);
}

// Gives each bar the row that has been free longest, which draws overlapping waits as a staircase.
function packRows(lane, alwaysStagger) {
  const ends = [];
  lane.overlaps = 0;
  for (const bar of lane.bars.sort((a, b) => a.left - b.left)) {
    let earliest = ends.length - 1;
    for (let row = earliest - 1; row >= 0; row--) if (ends[row] <= ends[earliest]) earliest = row;
    const isFree = earliest >= 0 && ends[earliest] <= bar.left && !alwaysStagger;
    bar.row = isFree || ends.length === lane.maxRows ? earliest : ends.length;
    if (ends[bar.row] > bar.left) lane.overlaps++;
    ends[bar.row] = Math.max(ends[bar.row] ?? 0, bar.right);
  }
  lane.rows = ends.length;
}

// A bar runs from `left` to `right`. A job's bar is queued up to `start`, and running after it.
function addJobBars(loops, place) {
  const bars = Array.from(jobs.label, (_, job) => {
    if (jobs.first[job] < 0 || isFolded(job)) return undefined;
    const start = place(jobs.first[job] + 0.5, jobs.started_at[job]);
    const right = place(jobs.last[job] + 1, jobs.ended_at[job]);
    return { style: "running", job, left: start, start, right };
  });
  const waits = [];
  const { first, last, since, until, due } = placements;
  placements.job.forEach((job, placement) => {
    if (isFolded(job)) return;
    const left = place(first[placement] + 0.25, since[placement]);
    const right = Math.max(left, place(last[placement] + 0.5, until[placement]));
    if (strings[placements.queue[placement]] === "waiting") {
      if (last[placement] < first[placement] && until[placement] === since[placement]) return;
      const lane = loops[jobs.loop[job]].get(due[placement] < 0 ? "I/O in flight" : "not yet due");
      waits[job] = { style: "waiting", job, placement, left, right };
      lane.bars.push(waits[job]);
      return;
    }
    bars[job] ??= { style: "queued", job, left, start: right, right };
    bars[job].left = Math.min(bars[job].left, left);
    bars[job].placement = placement;
  });
  for (const bar of bars) {
    if (!bar) continue;
    // A timer that falls due during a block waits and is queued in the same moment.
    const wait = waits[bar.job];
    if (wait) wait.right = clamp(bar.left, wait.left, wait.right);
    const lanes = loops[jobs.loop[bar.job]];
    (lanes.get(queueOf(bar.job)) ?? lanes.get("script")).bars.push(bar);
  }
  return { bars, waits };
}

function addSpanBars(loops, place) {
  spans.lane.forEach((name, span) => {
    const left = place(spans.first[span], spans.since[span]);
    const right = Math.max(left, place(spans.last[span], spans.until[span]));
    loops[spans.loop[span]].get(strings[name]).bars.push({ style: "span", span, left, right });
  });
}

function addCallBars(loops, place) {
  // Deep recursion shares rows, or no row would be thick enough to see.
  const squeeze = Math.max(1, (deepestCall + 1 - OWN_ROW_DEPTH) / OWN_ROW_DEPTH);
  const rowOf = (depth) =>
    Math.min(depth, OWN_ROW_DEPTH + Math.floor((depth - OWN_ROW_DEPTH) / squeeze));
  calls.job.forEach((job, call) => {
    const lane = loops[jobs.loop[job]].get("calls");
    const left = place(calls.first[call], calls.since[call]);
    const right = place(calls.last[call] + 1, calls.until[call]);
    const row = rowOf(calls.depth[call]);
    lane.bars.push({ style: "call", job, call, left, right, row });
    lane.rows = Math.max(lane.rows, row + 1);
  });
}

export function layOut({ place }) {
  const loops = model.loops.map(makeLanes);
  const { bars, waits } = addJobBars(loops, place);
  addSpanBars(loops, place);
  addCallBars(loops, place);
  const lanes = loops.flatMap((byName, loop) => {
    // Those that tell how a page fared come first, where they can't be scrolled out of sight.
    const isSpan = (lane) => lane.bars[0].style === "span";
    const used = [...byName.values()].filter((lane) => lane.bars.length);
    used.sort((a, b) => isSpan(b) - isSpan(a));
    if (loops.length > 1 && used.length) used[0].heading = model.loops[loop].name;
    return used;
  });
  for (const lane of lanes) {
    if (lane.name !== "calls") packRows(lane, lane.name === "I/O in flight");
    const lefts = [];
    for (const bar of lane.bars.toReversed()) {
      bar.lane = lane;
      bar.nextLeft = lefts[bar.row];
      lefts[bar.row] = bar.left;
    }
  }
  const arrows = Array.from(messages.sender, (sender, message) => ({
    from: bars[sender],
    to: bars[messages.receiver[message]],
    at: place(messages.moment[message] + 0.5, messages.sent_at[message]),
  }));
  return { lanes, bars, waits, arrows };
}

// A warning is put in words too, so that nothing depends on colour alone.
export function barText({ style, span, call, job }) {
  if (style === "span") return (spans.is_warning[span] ? "⚠ " : "") + strings[spans.label[span]];
  if (style === "call") return callName(call);
  const badge = style === "running" && strings[jobs.badge[job]];
  return badge ? `${labelOf(job)} (${badge})` : labelOf(job);
}

// What is written beside a warning's bar, however thin that is.
export function warningText(bar) {
  const verb = { input: "waited", "long tasks": "took" }[bar.lane.name];
  const time = formatMs(spans.until[bar.span] - spans.since[bar.span]);
  return verb ? `${barText(bar)} ${verb} ${time}` : barText(bar);
}

// A wait leads to the step that ends it, if any does.
export function barMoment(bar) {
  if (bar.style === "span") return (bar.lane.name === "input" ? spans.last : spans.first)[bar.span];
  if (bar.style === "call") return calls.first[bar.call];
  return jobs.first[bar.job] >= 0 ? jobs.first[bar.job] : placements.first[bar.placement];
}

export function describeBar(bar) {
  const period = (verb, since, until) =>
    `${verb} ${formatMs(until - since)}, from ${formatMs(since)}`;
  const { job, placement, span, call } = bar;
  const lines = [barText(bar)];
  if (span !== undefined) lines.push(period("lasted", spans.since[span], spans.until[span]));
  if (call !== undefined) lines.push(period("took", calls.since[call], calls.until[call]));
  if (placement !== undefined) {
    const verb = bar.style === "waiting" ? "waited" : "queued for";
    lines.push(period(verb, placements.since[placement], placements.until[placement]));
  }
  if (bar.style === "running") {
    lines[0] = `Step ${formatNumber(jobs.step[job])}: ${lines[0]}`;
    lines.push(period("ran for", jobs.started_at[job], jobs.ended_at[job]));
    if (jobs.parent[job] >= 0) lines.push(`scheduled by ${labelOf(jobs.parent[job])}`);
    lines.push(strings[jobs.why[job]]);
  }
  return lines.join("\n").trim();
}
