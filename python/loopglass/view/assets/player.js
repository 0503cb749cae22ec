// Playback: which moment is shown, and the controls that move it.

import { byId, clamp, element } from "./dom.js";
import {
  foldable,
  jobs,
  lastMoment,
  model,
  moments,
  neighbouringPick,
  output,
  PICK,
  strings,
  unfolded,
} from "./model.js";
import { showPanels } from "./panels.js";
import { pointAt } from "./source.js";
import { Timeline } from "./timeline.js";

const LINE_MS = 900;
const PICK_MS = 2000; // long enough to read the reason
const KEYS = {
  " ": "play",
  ArrowLeft: "back",
  ArrowRight: "forward",
  ArrowUp: "previous-step",
  ArrowDown: "next-step",
  PageUp: "previous-step",
  PageDown: "next-step",
  Home: "first",
  End: "last",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  0: "zoom-fit",
  t: "theme",
  f: "fullscreen",
};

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

function pressKey(event) {
  if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  // Controls keep the keys that work them.
  if (event.target.matches("select")) return;
  if (event.key === " " && event.target.matches("button:focus-visible, [type=checkbox]")) return;
  event.preventDefault();
  byId(KEYS[event.key]).click();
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
// A clicked button gives up the focus, so that Space goes on meaning play.
document.addEventListener(
  "click",
  (event) => event.detail && event.target.closest("button")?.blur(),
);
document.addEventListener("keydown", pressKey);
byId("state").onclick = (event) => {
  const target = event.target.closest("[data-moment]");
  if (target && getSelection().isCollapsed) seek(Number(target.dataset.moment));
};
byId("state").onpointerover = (event) =>
  pointAt(event.target.closest("[data-job]")?.dataset.job ?? -1);
scrubber.max = lastMoment;
scrubber.oninput = () => seek(scrubber.valueAsNumber);
if (!document.fullscreenEnabled) byId("fullscreen").style.display = "none";
if (!foldable.size) byId("fold-label").style.display = "none";
byId("notes").append(...model.notes.map((note) => element("li", "", note)));
byId("longest").textContent = [...new Set(jobs.why)]
  .map((why) => strings[why])
  .reduce((longest, why) => (why.length > longest.length ? why : longest), "");
byId("state").style.setProperty("--output-lines", output.text.length);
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
