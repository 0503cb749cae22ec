// Playback: which moment is shown, and the controls that move it.

import { byId, clamp, element } from "./dom.js";
import { listenToKeys } from "./keys.js";
import {
  deepestCall,
  foldable,
  jobs,
  lastMoment,
  model,
  moments,
  neighbouringPick,
  output,
  PICK,
  placements,
  promises,
  strings,
  unfolded,
} from "./model.js";
import { showPanels } from "./panels.js";
import { pointAt } from "./source.js";
import { Timeline } from "./timeline.js";

const LINE_MS = 900;
const PICK_MS = 2000; // long enough to read the reason

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const prefersStill = matchMedia("(prefers-reduced-motion: reduce)");
const scrubber = byId("scrubber");
let current = 0;
let playTimer = 0;

function show(moment, animated = false) {
  current = clamp(moment, 0, lastMoment);
  showPanels(current, animated && !prefersStill.matches);
  timeline.show(current);
  scrubber.value = current;
  scrubber.setAttribute("aria-valuetext", byId("headline").textContent);
  for (const id of ["first", "previous-step", "back"]) byId(id).ariaDisabled = current === 0;
  for (const id of ["last", "next-step", "forward"]) byId(id).ariaDisabled = current === lastMoment;
}

function pause() {
  clearTimeout(playTimer);
  playTimer = 0;
  byId("play").ariaLabel = "Play";
}

function seek(moment, animated) {
  pause();
  show(moment, animated);
}

function play() {
  const speed = Number(byId("speed").value);
  show(current === lastMoment ? 0 : unfolded(current + 1, 1), speed <= 2);
  if (current === lastMoment) {
    pause();
    return;
  }
  byId("play").ariaLabel = "Pause";
  playTimer = setTimeout(play, (moments.kind[current] === PICK ? PICK_MS : LINE_MS) / speed);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches;
  style.colorScheme = isDark ? "light" : "dark";
  timeline.measure();
}

const actions = {
  first: () => seek(0),
  "previous-step": () => seek(neighbouringPick(current, -1)),
  back: () => seek(unfolded(current - 1, -1), true),
  play: () => (playTimer ? pause() : play()),
  forward: () => seek(unfolded(current + 1, 1), true),
  "next-step": () => seek(neighbouringPick(current, 1), true),
  last: () => seek(lastMoment),
  theme: switchTheme,
  fullscreen: () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen(),
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
listenToKeys();
byId("state").onclick = (event) => {
  const target = event.target.closest("[data-moment]");
  if (!target || (event.detail && !getSelection().isCollapsed)) return;
  const pane = target.closest(".scroll");
  seek(Number(target.dataset.moment));
  if (!event.detail) pane.focus(); // What had the focus is gone.
};
for (const type of ["pointerover", "focusin"]) {
  byId("state").addEventListener(type, (event) => pointAt(event.target));
}
scrubber.max = lastMoment;
scrubber.oninput = () => seek(scrubber.valueAsNumber);
if (!document.fullscreenEnabled) byId("fullscreen").style.display = "none";
if (!foldable.size) byId("fold-label").style.display = "none";
byId("notes").append(...model.notes.map((note) => element("li", "", note)));
byId("longest").textContent = [...new Set(jobs.why)]
  .map((why) => strings[why])
  .reduce((longest, why) => (why.length > longest.length ? why : longest), "");
// A panel gets room for the most that it will hold, and none if it will stay empty.
byId("state").style.setProperty("--stack-rows", Math.min(deepestCall + 1, 3));
byId("state").style.setProperty("--output-rows", clamp(output.text.length, 2, 12));
byId("state").style.setProperty("--promise-rows", clamp(new Set(promises.number).size, 1, 7));
byId("promises-panel").hidden = !promises.number.length;
byId("waiting-panel").hidden = !placements.queue.includes(strings.indexOf("waiting"));
byId("output-panel").hidden = !output.text.length;
byId("clock-name").textContent = `${model.host} · ${model.clock} clock`;

const timeline = new Timeline(seek);
prefersDark.onchange = () => timeline.measure();
function fit() {
  timeline.measure();
  show(current);
}
addEventListener("resize", fit);
// A notebook may run this before the frame has any size, and the first size is no "resize".
new ResizeObserver(fit).observe(document.documentElement);
show(0);
performance.mark("drawn");
