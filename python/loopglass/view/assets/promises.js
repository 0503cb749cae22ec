// The pane of promises, or of asyncio's tasks: the state of each, and what waits for what.

import { byId, chip, element, empty, formatNumber, linked, more, reveal } from "./dom.js";
import { handlers, model, moments, promises, RUN, strings } from "./model.js";

const MAX_PROMISES = 30;
const MAX_HANDLERS = 6;

const WORDS = model.has_tasks
  ? { title: "Tasks", open: "unfinished", cut: "Too many to show: choose fewer steps." }
  : { title: "Promises", open: "pending", cut: "Not recorded this far: pass a larger stack=." };
byId("promises-title").textContent = WORDS.title;

function rowsAt({ first, last, loop }, moment) {
  const rows = [];
  for (let row = 0; row < first.length; row++) {
    if (first[row] <= moment && moment <= last[row] && loop[row] === moments.loop[moment]) {
      rows.push(row);
    }
  }
  return rows;
}

function handlerList(waiting) {
  const items = waiting.slice(0, MAX_HANDLERS).map((row) => {
    const node = chip("li", strings[handlers.label[row]], "microtask");
    return linked(node, handlers.first[row], handlers.source[row], handlers.line[row]);
  });
  if (waiting.length > MAX_HANDLERS) items.push(more(waiting.length - MAX_HANDLERS));
  const list = element("ol", "", ...items);
  list.ariaLabel = "Waiting for it";
  return list;
}

function isRunning(row, moment) {
  const job = moments.job[moment];
  return moments.kind[moment] === RUN && promises.job[row] === job;
}

function promiseRow(row, moment, live) {
  const number = promises.number[row];
  let state = strings[promises.state[row]];
  // A task's state is recorded when it is queued and when it pauses. In between, it runs.
  if (state === "ready" && isRunning(row, moment)) state = "running";
  const heading = element("p", "", element("b", "", `#${number}`));
  heading.append(element("code", "name", strings[promises.name[row]]));
  if (promises.line[row]) heading.append(element("small", "", `line ${promises.line[row]}`));
  heading.append(element("span", `state ${state}`, state));
  const leaders = live.filter((one) => handlers.follower[one] === number);
  if (leaders.length) {
    const shown = leaders.slice(0, MAX_HANDLERS).map((one) => `#${handlers.promise[one]}`);
    const rest = leaders.length > MAX_HANDLERS ? ` +${leaders.length - MAX_HANDLERS}` : "";
    heading.append(element("span", "leaders", `on ${shown.join(" ")}${rest}`));
  }
  const value = strings[promises.value[row]];
  if (value) heading.append(element("code", "value", value));
  linked(heading, promises.first[row], promises.source[row], promises.line[row]);
  const node = element("li", "promise", heading);
  const waiting = live.filter((one) => handlers.promise[one] === number);
  if (waiting.length) node.append(handlerList(waiting));
  const changes = [promises.first[row], ...waiting.map((one) => handlers.first[one])];
  node.classList.toggle("fresh", changes.includes(moment));
  node.classList.toggle("over", promises.is_over[row] > 0);
  return node;
}

export function showPromises(moment) {
  const rows = rowsAt(promises, moment);
  const pane = byId("promises");
  if (rows.some((row) => promises.number[row] === 0)) {
    byId("promises-count").textContent = "";
    pane.replaceChildren(empty(WORDS.cut));
    return;
  }
  // One that has just been settled keeps its place for that moment.
  const isPast = (row) => promises.is_over[row] && promises.first[row] < moment;
  const present = rows.filter((row) => !isPast(row));
  const past = rows.filter(isPast).sort((a, b) => promises.first[b] - promises.first[a]);
  // In a crowd, the rows shown are those around the one that has just changed.
  const changed = present.findIndex((row) => promises.first[row] === moment);
  const start = changed < MAX_PROMISES ? 0 : changed - MAX_PROMISES / 2;
  const shown = [...present, ...past].slice(start, start + MAX_PROMISES);
  const live = rowsAt(handlers, moment);
  const items = shown.map((row) => promiseRow(row, moment, live));
  if (start) items.unshift(more(start, "older"));
  if (rows.length > start + shown.length)
    items.push(more(rows.length - start - shown.length, "more"));
  pane.replaceChildren(...(items.length ? items : [empty("none yet")]));
  const fresh = pane.querySelector(".fresh");
  if (fresh) reveal(pane, fresh);
  else pane.scrollTop = 0;
  const open = rows.filter((row) => !promises.is_over[row]).length;
  byId("promises-count").textContent =
    `${formatNumber(open)} of ${formatNumber(rows.length)} ${WORDS.open}`;
}
