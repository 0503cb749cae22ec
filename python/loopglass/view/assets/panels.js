// The state of the loop at one moment: story, stack, queues, phase, waiting and output.

import { byId, element, formatMs, formatNumber, reveal, tinted } from "./dom.js";
import {
  DRAW,
  END,
  firstIndex,
  jobs,
  labelOf,
  model,
  moments,
  output,
  PICK,
  placements,
  queueOf,
  queuesAt,
  RUN,
  SLEEP,
  stackAt,
  strings,
} from "./model.js";
import { showSource } from "./source.js";

const MAX_FRAMES = 40;
const MAX_WAITING = 24;
const MAX_OUTPUT_LINES = 100;
const FLIGHT_MS = 320;
const ROLES = {
  await: "resumes after await",
  fulfilled: "a then handler",
  rejected: "a rejection handler",
  finally: "a finally handler",
  gather: "counts one input",
};

const usedQueues = new Set([...new Set(jobs.queue)].map((name) => strings[name]));
const empty = (text) => element("li", "empty", text);
const more = (count, what = "") => element("li", "more", `+${formatNumber(count)} ${what}`);

function chip(tag, text, queue, detail) {
  const node = tinted(element(tag, "chip", element("span", "", text)), queue);
  if (detail) node.append(element("small", "", detail));
  node.title = text;
  return node;
}

function placementChip(placement, moment, detail) {
  const job = placements.job[placement];
  const node = chip("li", labelOf(job), queueOf(job), detail);
  node.dataset.job = job;
  if (jobs.first[job] >= 0) node.dataset.moment = jobs.first[job];
  node.classList.toggle("fresh", placements.first[placement] === moment);
  node.classList.toggle("next", moments.job[moment] === job);
  return node;
}

function showStory(moment) {
  const job = moments.job[moment];
  const kind = moments.kind[moment];
  tinted(byId("story"), queueOf(job));
  byId("clock").textContent = formatMs(moments.clock[moment]);
  if (kind === END) {
    byId("headline").replaceChildren(element("b", "", model.ending.headline));
    byId("why").textContent = model.ending.sentence;
    return;
  }
  if (kind === DRAW) {
    byId("headline").replaceChildren(element("b", "", "Drawing a frame"));
    byId("why").textContent = "Only now do the changes to the page reach the screen.";
    return;
  }
  const loop = model.loops[moments.loop[moment]];
  if (kind === SLEEP) {
    const next = moments.loop.indexOf(moments.loop[moment], moment + 1);
    const sleepMs = moments.time.at(next) - moments.time[moment];
    const who = model.loops.length > 1 ? loop.name : "the loop";
    byId("headline").replaceChildren(element("b", "", "Asleep"));
    byId("why").textContent = `Nothing can run yet, so ${who} sleeps for ${formatMs(sleepMs)}.`;
    return;
  }
  const parts = [
    element("b", "", `Step ${formatNumber(jobs.step[job])}`),
    kind === PICK ? "next up:" : "running:",
    chip("span", labelOf(job), queueOf(job)),
  ];
  const badge = strings[jobs.badge[job]];
  if (badge) parts.push(element("span", "badge", badge));
  const words = [
    model.loops.length > 1 && `in ${loop.name}`,
    ROLES[strings[jobs.role[job]]],
    loop.queues.includes(queueOf(job)) && `from the ${queueOf(job)} queue`,
    moment === 0 && "press play, or step with the arrow keys",
  ];
  parts.push(element("small", "", words.filter(Boolean).join(" · ")));
  byId("headline").replaceChildren(...parts.flatMap((part) => [part, " "]));
  byId("why").textContent = strings[jobs.why[job]];
}

function showStack(moment, frames) {
  const job = moments.job[moment];
  const rows = frames
    .slice(0, MAX_FRAMES)
    .map((frame) => chip("li", frame.name, queueOf(job), `line ${frame.line}`));
  if (frames.length > MAX_FRAMES) rows.push(more(frames.length - MAX_FRAMES, "more calls"));
  if (moments.kind[moment] === RUN) {
    if (rows.length === 0) rows.push(chip("li", labelOf(job), queueOf(job)));
    rows.at(-1).dataset.job = job;
  }
  byId("stack").replaceChildren(...(rows.length ? rows : [empty("empty")]));
  const words = [
    model.loops.length > 1 && model.loops[moments.loop[moment]].name,
    frames.length > 3 && `${formatNumber(frames.length)} deep`,
  ];
  byId("loop-name").textContent = words.filter(Boolean).join(" · ");
}

function showQueues(moment, queues) {
  const names = model.loops[moments.loop[moment]].queues;
  const pane = byId("queues");
  const nameWidth = 2.2 + 0.55 * Math.max(...names.map((name) => name.length));
  pane.style.setProperty("--name-width", `${nameWidth}rem`);
  const rem = Number.parseFloat(getComputedStyle(pane).fontSize);
  const room = Math.max(2, Math.floor((pane.clientWidth / rem - nameWidth) / 4.6));
  const rows = names.map((name) => {
    const { size, head } = queues.get(name) ?? { size: 0, head: [] };
    const shown = head.slice(0, size > room ? room - 1 : room);
    const list = element("ol", "", ...shown.map((placement) => placementChip(placement, moment)));
    if (size > shown.length) list.append(more(size - shown.length));
    list.title = head.map((placement) => labelOf(placements.job[placement])).join("\n");
    const row = tinted(element("div", "queue", element("h3", "", name), list), name);
    row.dataset.queue = name;
    row.classList.toggle("unused", !usedQueues.has(name));
    row.classList.toggle("active", name === queueOf(moments.job[moment]));
    return row;
  });
  pane.replaceChildren(...rows);
}

function showPhase(moment) {
  const job = moments.job[moment];
  // Node sleeps in its poll phase.
  const current =
    { [DRAW]: "render", [SLEEP]: "poll" }[moments.kind[moment]] ?? strings[jobs.phase[job]];
  const items = model.loops[moments.loop[moment]].phases.map((phase) => {
    const item = element("li", "", phase);
    if (phase === current) item.setAttribute("aria-current", "step");
    return item;
  });
  byId("phases").replaceChildren(...items);
}

function showWaiting(moment, { size, head } = { size: 0, head: [] }) {
  const items = head.map((placement) => {
    const due = placements.due[placement];
    return placementChip(placement, moment, due < 0 ? "in flight" : `due ${formatMs(due)}`);
  });
  if (size > head.length) items.push(more(size - head.length, "more"));
  byId("waiting").replaceChildren(...(size ? items : [empty("nothing")]));
}

function showOutput(moment) {
  const count = firstIndex(output.moment.length, (line) => output.moment[line] > moment);
  const start = Math.max(0, count - MAX_OUTPUT_LINES);
  const rows = start ? [element("div", "empty", `${formatNumber(start)} earlier lines`)] : [];
  for (let line = start; line < count; line++) {
    const row = element("div", output.is_error[line] ? "error" : "", strings[output.text[line]]);
    row.classList.toggle("fresh", output.moment[line] === moment);
    row.dataset.moment = output.moment[line];
    rows.push(tinted(row, queueOf(moments.job[output.moment[line]])));
  }
  byId("output").replaceChildren(...rows);
  if (rows.length) reveal(byId("output"), rows.at(-1));
  const total = formatNumber(output.moment.length);
  byId("output-count").textContent = `${formatNumber(count)} of ${total}`;
}

function chipPlaces() {
  const chips = [...document.querySelectorAll("#state [data-job]")];
  return new Map(chips.map((node) => [node.dataset.job, [node, node.getBoundingClientRect()]]));
}

// A copy makes the flight, because the panels clip whatever leaves them.
function fly(node, from, to) {
  const copy = node.cloneNode(true);
  copy.classList.add("flying");
  document.body.append(copy);
  const box = ({ left, top, width }) => ({
    left: `${left}px`,
    top: `${top}px`,
    width: `${width}px`,
  });
  node.animate({ opacity: [0, 0] }, FLIGHT_MS);
  const flight = copy.animate([box(from), box(to)], { duration: FLIGHT_MS, easing: "ease-in-out" });
  flight.onfinish = () => copy.remove();
}

// Shows each callback's move: from the line that scheduled it, to waiting, a queue, the stack.
function animateMoves(before) {
  const line = document.querySelector(".line.current")?.getBoundingClientRect();
  for (const [job, [node, to]] of chipPlaces()) {
    let from = before.get(job)?.[1];
    if (!from && line && node.classList.contains("fresh")) {
      from = { left: line.right - to.width, top: line.top, width: to.width };
    }
    if (from && (from.left !== to.left || from.top !== to.top)) fly(node, from, to);
  }
}

export function showPanels(moment, animated) {
  for (const copy of document.querySelectorAll(".flying")) copy.remove();
  const before = animated && chipPlaces();
  const frames = stackAt(moment);
  const queues = queuesAt(moment, MAX_WAITING);
  showStory(moment);
  showStack(moment, frames);
  showQueues(moment, queues);
  showPhase(moment);
  showWaiting(moment, queues.get("waiting"));
  showOutput(moment);
  showSource(moment, frames);
  if (before) animateMoves(before);
}
