// The timeline's geometry and input: zoom, pan, hover and click.

import { byId, clamp, formatNumber, reveal } from "./dom.js";
import { barMoment, describeBar, layOut, makeAxis } from "./lanes.js";
import { firstIndex, jobs, lastMoment, moments } from "./model.js";
import { makePalette, paintArrow, paintCursor, paintLanes } from "./painter.js";

const MIN_SPAN = 1e-7;
const MAX_LINKS = 400;
const MAX_ANCESTORS = 8;
const DRAG_PIXELS = 4;

export class Timeline {
  // The part of the axis that is in sight.
  from = 0;
  to = 1;
  moment = 0;
  canvas = document.querySelector("canvas");
  // Lanes are painted here once, so that moving the cursor costs one copy.
  backdrop = document.createElement("canvas");

  constructor(seek) {
    this.seek = seek;
    this.arrange();
    this.listen();
  }

  x(place) {
    return this.gutter + ((place - this.from) / (this.to - this.from)) * this.plotWidth;
  }

  placeAt(x) {
    return this.from + ((x - this.gutter) / this.plotWidth) * (this.to - this.from);
  }

  top(bar) {
    return bar.lane.top + bar.row * bar.lane.rowHeight;
  }

  placeOf(moment) {
    return this.axis.place(moment + 0.5, moments.clock[moment]);
  }

  arrange() {
    this.axis = makeAxis(byId("to-scale").checked);
    Object.assign(this, layOut(this.axis), { from: 0, to: 1 });
    this.measure();
  }

  measure() {
    const rem = Number.parseFloat(getComputedStyle(document.body).fontSize);
    const rowsOf = (lane) => Math.min(lane.rows, lane.maxRows);
    const sum = (size) => this.lanes.reduce((total, lane) => total + size(lane), 0);
    const margin = (lane) => 4 + (lane.heading ? rem * 1.3 : 0);
    const room = innerHeight * 0.35 - rem * 4 - sum(margin);
    this.rowHeight = Math.floor(clamp(room / sum(rowsOf), rem * 1.05, rem * 1.45));
    let y = 0;
    for (const lane of this.lanes) {
      lane.top = Math.round(y + margin(lane));
      lane.rowHeight = (this.rowHeight * rowsOf(lane)) / lane.rows;
      y = lane.top + this.rowHeight * rowsOf(lane);
    }
    this.rem = rem;
    this.height = 4 * Math.ceil(y / 4 + 1); // whole device pixels at the usual zoom levels
    this.canvas.style.height = `${this.height}px`;
    this.width = this.canvas.clientWidth;
    this.gutter = rem * (1.4 + 0.46 * Math.max(9, ...this.lanes.map((lane) => lane.name.length)));
    this.plotWidth = Math.max(1, this.width - this.gutter - rem * 0.6);
    this.colour = makePalette();
    this.repaint();
  }

  freshPen(canvas) {
    canvas.width = Math.max(1, Math.round(this.width * devicePixelRatio));
    canvas.height = Math.round(this.height * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  }

  repaint() {
    const pen = this.freshPen(this.backdrop);
    byId("ruler").replaceChildren(...paintLanes(pen, this));
    const notes = [];
    const inSight = (bar) => bar && bar.right >= this.from && bar.left <= this.to;
    const some = (list) => {
      const stride = Math.ceil(list.length / MAX_LINKS);
      if (stride > 1) notes.push(`1 arrow in ${formatNumber(stride)} is drawn: zoom in for all`);
      return list.filter((_, at) => at % stride === 0);
    };
    for (const { from, at, to } of some(this.arrows.filter((arrow) => inSight(arrow.to)))) {
      paintArrow(pen, this, "accent", from, clamp(at, from.start, from.right), to, to.start);
    }
    if (byId("all-links").checked) {
      for (const bar of some(this.bars.filter(inSight))) this.paintLink(pen, bar.job, "soft");
    }
    for (const { name, overlaps, unwritten } of this.lanes) {
      if (overlaps) notes.push(`${name}: ${formatNumber(overlaps)} more share the rows shown`);
      if (unwritten) notes.push(`${name}: zoom in to read ${formatNumber(unwritten)} more ⚠`);
    }
    byId("timeline-notes").textContent = notes.join(" · ");
    this.paintMoment();
  }

  // From the step that scheduled `job`, by way of its wait if it had one, to its place in a queue.
  paintLink(pen, job, colour) {
    // A message from another loop has its arrow already.
    const parent = jobs.loop[jobs.parent[job]] === jobs.loop[job] && this.bars[jobs.parent[job]];
    const chain = [parent, this.waits[job], this.bars[job]].filter(Boolean);
    chain.slice(1).forEach((to, index) => {
      const from = chain[index];
      const at = clamp(
        to.left - (this.to - this.from) * 0.015,
        from.start ?? from.left,
        from.right,
      );
      paintArrow(pen, this, colour, from, at, to, to.left);
    });
  }

  paintMoment() {
    const pen = this.freshPen(this.canvas);
    const { width, height } = this.backdrop;
    pen.drawImage(this.backdrop, 0, 0, width / devicePixelRatio, height / devicePixelRatio);
    paintCursor(pen, this, this.placeOf(this.moment));
    let job = moments.job[this.moment];
    for (let depth = 0; job >= 0 && depth < MAX_ANCESTORS; depth++) {
      this.paintLink(pen, job, depth ? "soft" : "ink");
      job = jobs.parent[job];
    }
  }

  show(moment) {
    this.moment = moment;
    const place = this.placeOf(moment);
    const span = this.to - this.from;
    if (place < this.from || place > this.to) this.look(place - span / 2, span);
    else this.paintMoment();
    const bar = this.bars[moments.job[moment]];
    if (bar) reveal(byId("timeline"), { offsetTop: this.top(bar), offsetHeight: this.rowHeight });
  }

  look(from, span) {
    this.from = clamp(from, 0, 1 - span);
    this.to = this.from + span;
    byId("timeline").dataset.zoom = 1 / span;
    this.repaint();
  }

  zoom(factor, centre = clamp(this.placeOf(this.moment), this.from, this.to)) {
    const old = this.to - this.from;
    const span = clamp(old / factor, MIN_SPAN, 1);
    this.look(centre - ((centre - this.from) * span) / old, span);
  }

  barAt({ offsetX, offsetY }) {
    if (offsetX < this.gutter) return undefined;
    const lane = this.lanes.findLast((candidate) => candidate.top <= offsetY);
    const row = lane && Math.floor((offsetY - lane.top) / lane.rowHeight);
    const [low, high] = [this.placeAt(offsetX - 2), this.placeAt(offsetX + 2)];
    const bars = lane?.bars.filter((bar) => bar.row === row) ?? [];
    const place = this.placeAt(offsetX);
    // Bars that share a row overlap. A box or a name counts before the thin line of a queued one.
    const tests = [
      (bar) => (bar.start ?? bar.left) <= place && place <= bar.right,
      (bar) => (bar.textLeft ?? this.x(bar.right)) <= offsetX && offsetX <= bar.textRight,
      (bar) => (bar.start ?? bar.left) <= high && bar.right >= low,
      (bar) => bar.left <= high && bar.right >= low,
    ];
    return tests.map((test) => bars.findLast(test)).find(Boolean);
  }

  momentAt(x) {
    const place = this.placeAt(x);
    const after = (moment) => this.axis.place(moment, moments.time[moment]) > place;
    return firstIndex(lastMoment + 1, after) - 1;
  }

  hover(event) {
    const bar = this.barAt(event);
    const tooltip = byId("tooltip");
    tooltip.hidden = !bar;
    if (!bar) return;
    tooltip.textContent = describeBar(bar);
    tooltip.style.left = "0";
    tooltip.style.left = `${clamp(event.clientX, 0, innerWidth - tooltip.offsetWidth - 8)}px`;
    tooltip.style.top = `${event.clientY - tooltip.offsetHeight - 14}px`;
  }

  // Dragging pans once zoomed in, and scrubs while the whole run is in sight.
  drag(event, grip) {
    grip.moved ||= Math.abs(event.offsetX - grip.x) > DRAG_PIXELS;
    if (!grip.moved) return;
    byId("tooltip").hidden = true;
    const span = this.to - this.from;
    if (span < 1) this.look(grip.from + this.placeAt(grip.x) - this.placeAt(event.offsetX), span);
    else this.seek(this.momentAt(event.offsetX));
  }

  listen() {
    const { canvas } = this;
    let grip;
    canvas.onpointerdown = (event) => {
      grip = { x: event.offsetX, from: this.from, moved: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => (grip ? this.drag(event, grip) : this.hover(event));
    canvas.onpointerup = (event) => {
      const bar = this.barAt(event);
      if (grip && !grip.moved) this.seek(bar ? barMoment(bar) : this.momentAt(event.offsetX));
    };
    canvas.onlostpointercapture = () => {
      grip = undefined;
    };
    canvas.onpointerleave = () => {
      byId("tooltip").hidden = true;
    };
    // A bare wheel is left to the notebook, which it scrolls.
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 100), this.placeAt(event.offsetX));
    };
    byId("zoom-in").onclick = () => this.zoom(2);
    byId("zoom-out").onclick = () => this.zoom(0.5);
    byId("zoom-fit").onclick = () => this.look(0, 1);
    byId("to-scale").onchange = () => this.arrange();
    byId("fold").onchange = () => this.arrange();
    byId("all-links").onchange = () => this.repaint();
  }
}
