// `ResizeObserver`. There is no layout, so the only sizes known are pixels in a `style` attribute.

const { call, loop, named, set } = require("./bridge");
const { Element } = require("./dom");
const { checkCallback, unsupported } = require("./host");
const { note, page, perform, step } = require("./page");

const observers = new Map(); // for each, its callback and the last size of each of its targets
let isPlanned = false;

function ancestry(element) {
  const elements = [];
  for (let one = element; one; one = one.parentElement) elements.push(one);
  return elements;
}

// Width and height, as they are stated.
function sizeOf(element) {
  const isHidden = (one) => one.hidden || one.style.display === "none";
  if (!element.isConnected || ancestry(element).some(isHidden)) return ["0px", "0px"];
  return [element.style.width, element.style.height];
}

function pixels(text) {
  if (/^([\d.]+px|0)$/.test(text)) return Number.parseFloat(text);
  throw unsupported("A size that the element's style attribute does not give in pixels");
}

function entryFor(target) {
  const [width, height] = sizeOf(target);
  const sized = (names, rest) =>
    Object.defineProperties(rest, {
      [names[0]]: { get: () => pixels(width), enumerable: true },
      [names[1]]: { get: () => pixels(height), enumerable: true },
    });
  const boxes = [sized(["inlineSize", "blockSize"], {})];
  const contentRect = sized(["width", "height"], { x: 0, y: 0, top: 0, left: 0 });
  return { target, contentRect, borderBoxSize: boxes, contentBoxSize: boxes };
}

const changed = (sizes) =>
  [...sizes.keys()].filter((target) => `${sizeOf(target)}` !== sizes.get(target));

// Observers may resize again, and hear of it in the same frame, but only deeper in the tree.
function* delivering() {
  for (let depth = 0; Number.isFinite(depth); ) {
    const isDeeper = (target) => ancestry(target).length > depth;
    const round = Array.from(observers, ([observer, { sizes }]) => [
      observer,
      changed(sizes).filter(isDeeper),
    ]);
    depth = Number.POSITIVE_INFINITY;
    for (const [observer, found] of round) {
      const { callback, sizes } = observers.get(observer);
      const entries = found.filter((target) => sizes.has(target)).map(entryFor);
      for (const { target } of entries) {
        sizes.set(target, `${sizeOf(target)}`);
        depth = Math.min(depth, ancestry(target).length);
      }
      const deliver = named(callback, () => void callback.call(observer, entries, observer));
      if (entries.length) yield step(deliver);
    }
  }
  isPlanned = false;
  set(page, "on_visible_change", plan);
  if ([...observers.values()].some(({ sizes }) => changed(sizes).length)) {
    call(
      loop,
      "request_animation_frame",
      named("undelivered sizes", () => plan()),
    );
  }
}

function plan() {
  if (!isPlanned) call(page, "before_drawing", () => perform(delivering()));
  isPlanned = true;
}

class ResizeObserver {
  constructor(callback) {
    observers.set(this, { callback: checkCallback(callback), sizes: new Map() });
  }

  observe(target) {
    if (!(target instanceof Element)) {
      throw require("./arguments").wrongType("target", "an instance of Element", target);
    }
    note(
      "Layout is not supported: a ResizeObserver hears of a new target, and then only of the " +
        "width, height and display in its style attribute.",
    );
    const { sizes } = observers.get(this);
    if (!sizes.has(target)) sizes.set(target, null);
    plan();
  }

  unobserve(target) {
    observers.get(this).sizes.delete(target);
  }

  disconnect() {
    observers.get(this).sizes.clear();
  }
}

module.exports = { ResizeObserver };
