// The state of the loop at one moment: story, stack, queues, phase and waiting.

import {
  byId,
  chip,
  element,
  empty,
  formatMs,
  formatNumber,
  linked,
  more,
  reveal,
  tinted,
} from "./dom.js";
import {
  DRAW,
  END,
  jobs,
  labelOf,
  model,
  moments,
  PICK,
  placements,
  queueOf,
  queuesAt,
  RUN,
  SLEEP,
  sleeps,
  stackAt,
  strings,
} from "./model.js";
import { showOutput } from "./output.js";
import { showPromises } from "./promises.js";
import { showSource } from "./source.js";

const MAX_FRAMES = 40;
const MAX_WAITING = 24;
const MAX_QUEUED = 8;
const FLIGHT_MS = 320;
const DRAWING = "Only now do the changes to the page reach the screen.";
const ROLES = {
  await: "resumes after await",
  fulfilled: "a then handler",
  rejected: "a rejection handler",
  finally: "a finally handler",
  gather: "counts one input",
};

// Why the loop may sleep though a queue is not empty.
const HELD_BACK = {
  animation_frame: "animation callbacks wait for the next frame",
  idle: "idle callbacks wait for an idle period",
};

const usedQueues = new Set([...new Set(jobs.queue)].map((name) => strings[name]));

function placementChip(placement, moment, detail) {
  const job = placements.job[placement];
  const node = chip("li", labelOf(job), queueOf(job), detail);
  node.dataset.job = job;
  linked(node, jobs.first[job], jobs.source[job], jobs.line[job]);
  node.classList.toggle("fresh", placements.first[placement] === moment);
  node.classList.toggle("next", moments.job[moment] === job);
  return node;
}

function whyAsleep(moment, loop, queues) {
  const sleep = sleeps.moment.indexOf(moment);
  const who = model.loops.length > 1 ? loop.name : "the loop";
  const effect = `${who} sleeps for ${formatMs(sleeps.until[sleep] - sleeps.since[sleep])}`;
  const held = loop.queues.filter((name) => queues.get(name)?.size > 0);
  if (!held.length) return `Nothing can run yet, so ${effect}.`;
  const causes = held.map((name) => HELD_BACK[name] ?? `the ${name} queue's turn has not come`);
  const cause = causes.join(", and ");
  return `${cause[0].toUpperCase()}${cause.slice(1)}, so ${effect}.`;
}

function tell(headline, why, details = []) {
  const spaced = details.flatMap((detail) => [" ", detail]);
  byId("headline").replaceChildren(element("b", "", headline), ...spaced);
  byId("why").textContent = why;
}

function showStory(moment, queues) {
  const job = moments.job[moment];
  const kind = moments.kind[moment];
  tinted(byId("story"), queueOf(job));
  byId("clock").textContent = formatMs(moments.clock[moment]);
  const loop = model.loops[moments.loop[moment]];
  if (kind === END) return tell(model.ending.headline, model.ending.sentence);
  if (kind === DRAW) return tell("Drawing a frame", DRAWING);
  if (kind === SLEEP) return tell("Asleep", whyAsleep(moment, loop, queues));
  const parts = [kind === PICK ? "next up:" : "running:", chip("span", labelOf(job), queueOf(job))];
  const badge = strings[jobs.badge[job]];
  if (badge) parts.push(element("span", "badge", badge));
  const words = [
    model.loops.length > 1 && `in ${loop.name}`,
    ROLES[strings[jobs.role[job]]],
    loop.queues.includes(queueOf(job)) && `from the ${queueOf(job)} queue`,
    moment === 0 && "press play, or step with the arrow keys",
  ];
  parts.push(element("small", "", words.filter(Boolean).join(" · ")));
  tell(`Step ${formatNumber(jobs.step[job])}`, strings[jobs.why[job]], parts);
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
  const rows = names.map((name) => {
    const { size, head } = queues.get(name) ?? { size: 0, head: [] };
    const shown = head.slice(0, size > MAX_QUEUED ? MAX_QUEUED - 1 : size);
    const list = element("ol", "", ...shown.map((placement) => placementChip(placement, moment)));
    if (size > shown.length) list.append(more(size - shown.length));
    list.title = head.map((placement) => labelOf(placements.job[placement])).join("\n");
    const row = tinted(element("div", "queue", element("h3", "", name), list), name);
    row.dataset.queue = name;
    row.classList.toggle("unused", !size && !usedQueues.has(name));
    row.classList.toggle("active", name === queueOf(moments.job[moment]));
    return row;
  });
  const used = names.filter((name) => usedQueues.has(name));
  const pane = byId("queues");
  pane.style.setProperty("--name-length", Math.max(0, ...used.map((name) => name.length)));
  byId("state").style.setProperty("--queue-rows", used.length);
  pane.replaceChildren(...rows);
  const active = pane.querySelector(".active");
  if (active) reveal(pane, active.querySelector(".chip") ?? active);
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
  byId("waiting-count").textContent = `${size ? `${formatNumber(size)} ` : ""}in no queue yet`;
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
  showStory(moment, queues);
  showStack(moment, frames);
  showQueues(moment, queues);
  showPhase(moment);
  showWaiting(moment, queues.get("waiting"));
  showPromises(moment);
  showOutput(moment);
  showSource(moment, frames);
  if (before) animateMoves(before);
}
