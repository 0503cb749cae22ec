// Paints lanes, the ruler and links on a canvas. `view` says where things go; see timeline.js.

import { element, formatMs, KEPT_ENDING, queueColour } from "./dom.js";
import { barText, warningText } from "./lanes.js";
import { firstIndex, jobs, lastMoment, moments, queueOf, spans, strings } from "./model.js";

// A canvas cannot read CSS variables, so each colour is resolved once through an element.
export function makePalette() {
  const known = new Map();
  return (name) => {
    if (!known.has(name)) {
      const probe = document.body.appendChild(element("i"));
      probe.style.color = queueColour(name);
      known.set(name, getComputedStyle(probe).color);
      probe.remove();
    }
    return known.get(name);
  };
}

function fill(pen, colour, alpha, ...box) {
  pen.globalAlpha = alpha;
  pen.fillStyle = colour;
  pen.fillRect(...box);
  pen.globalAlpha = 1;
}

function write(pen, colour, text, x, y, width) {
  const characters = [...text];
  // Text that nearly fits is condensed, not cut.
  const fits = Math.floor((characters.length * width * 1.15) / pen.measureText(text).width);
  if (fits < Math.min(3, characters.length)) return;
  pen.fillStyle = colour;
  const ending = fits > KEPT_ENDING ? characters.slice(-Math.min(KEPT_ENDING, fits >> 1)) : [];
  const start = characters.slice(0, fits - 1 - ending.length);
  pen.fillText(fits < characters.length ? [...start, "…", ...ending].join("") : text, x, y, width);
}

function paintBar(pen, view, bar, left, right) {
  const { colour } = view;
  const spanHue = spans.is_warning[bar.span] ? "danger" : "animation_frame";
  const hue = colour(bar.style === "span" ? spanHue : queueOf(bar.job));
  const gap = bar.lane.rowHeight > 6 ? 1 : 0;
  const top = view.top(bar) + gap;
  const height = bar.lane.rowHeight - 2 * gap;
  const start = Math.max(left, Math.min(right, view.x(bar.start ?? bar.left)));
  if (start > left) fill(pen, hue, 0.55, left, top + height * 0.36, start - left, height * 0.28);
  if (bar.style === "queued") return;
  const width = Math.max(1.5, right - start - 1);
  const isWaiting = bar.style === "waiting";
  if (width < 5) {
    fill(pen, hue, isWaiting ? 0.4 : 1, start, top, width, height);
    return;
  }
  fill(pen, colour("panel"), 1, start, top, width, height);
  fill(pen, hue, { waiting: 0.08, running: 0.5 }[bar.style] ?? 0.25, start, top, width, height);
  if (bar.style !== "call") {
    const isFlagged = bar.style === "running" && strings[jobs.badge[bar.job]];
    pen.strokeStyle = isFlagged ? colour("danger") : hue;
    pen.setLineDash(isWaiting ? [3, 2] : []);
    pen.strokeRect(start + 0.5, top + 0.5, width - 1, height - 1);
  }
  if (height < view.rem * 0.8 || spans.is_warning[bar.span]) return;
  const text = barText(bar);
  const roomAfter = Math.min(view.width, view.x(bar.nextLeft ?? 2)) - right - 6;
  const goesAfter = roomAfter > width && pen.measureText(text).width > width - 5;
  const [x, room] = goesAfter ? [right + 2, roomAfter] : [start + 3, width - 5];
  write(pen, colour("ink"), text, x, top + height / 2 + 0.5, room);
  if (goesAfter) bar.textRight = x + Math.min(room, pen.measureText(text).width);
}

// Gives how many had no room. The gap that dropped frames leave is before their bar.
function paintWarnings(pen, view, lane) {
  let free = view.gutter;
  let skipped = 0;
  for (const bar of lane.bars) {
    const [left, right] = [view.x(bar.left), view.x(bar.right)];
    if (!spans.is_warning[bar.span] || right < view.gutter || left > view.width) continue;
    const text = warningText(bar);
    const width = pen.measureText(text).width + 6;
    const beside = lane.name === "frames" ? left - width : right;
    const x = Math.min(Math.max(right - left > width ? left : beside, free), view.width - width);
    if (x < free || x > right + 1) {
      skipped++;
      continue;
    }
    const [top, height] = [view.top(bar), lane.rowHeight];
    fill(pen, view.colour("panel"), 1, x + 1, top, width - 2, height);
    write(pen, view.colour("danger"), text, x + 3, top + height / 2 + 0.5, width);
    [bar.textLeft, bar.textRight, free] = [x, x + width, x + width];
  }
  return skipped;
}

function paintLane(pen, view, lane) {
  const { colour, rem, width, gutter } = view;
  fill(pen, colour("rule"), 0.6, 0, lane.top - 2, width, 1);
  if (lane.heading) {
    fill(pen, colour("rule"), 0.6, 0, lane.top - 2 - rem * 1.3, width, rem * 1.3);
    write(pen, colour("ink"), lane.heading, rem * 0.6, lane.top - 2 - rem * 0.6, width);
  }
  const name = colour(lane.queue || lane.name === "script" ? "ink" : "soft");
  write(pen, name, lane.name, rem * 0.6, lane.top + view.rowHeight / 2, gutter);
  // A bar that adds no pixel to its row is skipped, so that the width bounds the painting.
  const painted = new Map();
  for (const bar of lane.bars) {
    if (bar.textRight) bar.textLeft = bar.textRight = undefined;
    const left = Math.max(gutter, view.x(bar.left));
    const right = Math.min(width, view.x(bar.right));
    if (right < gutter || left > width) continue;
    const row = Math.round(view.top(bar));
    const added = right - painted.get(row);
    if (added < 1 && (added > -1 || bar.style === "waiting")) continue;
    painted.set(row, right);
    paintBar(pen, view, bar, left, right);
  }
  lane.unwritten = lane.bars[0].style === "span" ? paintWarnings(pen, view, lane) : 0;
}

function* evenTicks(view) {
  const { start, duration, place } = view.axis;
  const rough = ((view.to - view.from) * duration * view.rem * 7) / (view.width - view.gutter);
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = Math.max(0.001, power * [1, 2, 5, 10].find((factor) => factor * power >= rough));
  const first = Math.ceil((start + view.from * duration) / gap);
  for (let tick = first; tick * gap <= start + view.to * duration; tick++) {
    yield [view.x(place(0, tick * gap)), tick * gap];
  }
}

// Off scale, even ticks would mislead: each tick is a moment at which the clock has moved.
function* momentTicks(view) {
  const x = (moment) => view.x(view.axis.place(moment, moments.time[moment]));
  let free = view.gutter - 1;
  let previous = "";
  for (;;) {
    const isNew = (moment) => x(moment) >= free && formatMs(moments.time[moment]) !== previous;
    const moment = firstIndex(lastMoment + 1, isNew);
    if (moment > lastMoment || x(moment) > view.width) return;
    yield [x(moment), moments.time[moment]];
    previous = formatMs(moments.time[moment]);
    free = x(moment) + view.rem * (1 + previous.length * 0.55);
  }
}

// Gives the ruler's labels, which stay in sight while the lanes scroll.
export function paintLanes(pen, view) {
  const { colour, rem, width, height } = view;
  pen.font = `${rem * 0.88}px ${getComputedStyle(document.body).fontFamily}`;
  pen.textBaseline = "middle";
  const labels = [];
  for (const [x, time] of view.axis.toScale ? evenTicks(view) : momentTicks(view)) {
    fill(pen, colour("rule"), 1, Math.round(x), 0, 1, height);
    const text = formatMs(time);
    if (x + 4 + pen.measureText(text).width > width) continue;
    labels.push(element("span", "", text));
    labels.at(-1).style.left = `${Math.round(x)}px`;
  }
  for (const lane of view.lanes) paintLane(pen, view, lane);
  return labels;
}

// An arrow from the place `at` on one bar to the place `target` on another.
export function paintArrow(pen, view, colour, from, at, to, target) {
  const [x0, x1] = [view.x(at), view.x(target)];
  if (x1 < view.gutter || x0 > view.width) return;
  const direction = Math.sign(view.top(to) - view.top(from));
  const y0 = view.top(from) + (from.lane.rowHeight * (1 + direction * 0.9)) / 2;
  const y1 = view.top(to) + to.lane.rowHeight / 2;
  pen.save();
  pen.beginPath();
  pen.rect(view.gutter - 8, 0, view.width, view.height);
  pen.clip();
  pen.setLineDash([]);
  pen.strokeStyle = pen.fillStyle = view.colour(colour);
  pen.lineWidth = 1.25;
  const bend = Math.min(x0, x1 - 12);
  pen.stroke(new Path2D(`M${x0} ${y0}Q${bend} ${y1} ${x1 - 4} ${y1}`));
  pen.fill(new Path2D(`M${x1} ${y1}l-6 -3.5v7z`));
  pen.restore();
}

export function paintCursor(pen, view, place) {
  const x = Math.max(view.gutter - 1, view.x(place));
  fill(pen, view.colour("panel"), 0.2, x, 0, Math.max(0, view.width - x), view.height);
  if (x < view.gutter) return;
  fill(pen, view.colour("accent"), 1, x - 1, 0, 2, view.height);
  pen.fill(new Path2D(`M${x} 6l-5 -6h10z`));
}
