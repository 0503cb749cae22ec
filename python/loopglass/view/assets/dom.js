// Small helpers for the page. Text from a trace only ever enters it as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export const queueColour = (queue) => `var(--${CSS.escape(queue || "other")}, var(--other))`;

export function tinted(node, queue) {
  node.style.setProperty("--hue", queueColour(queue));
  return node;
}

// Callbacks' names often differ only at the end, so a long one gives way in the middle.
export const KEPT_ENDING = 10;
function elastic(text) {
  const characters = [...text];
  const cut = characters.length > 2 * KEPT_ENDING ? -KEPT_ENDING : characters.length;
  const parts = [characters.slice(0, cut), characters.slice(cut)].filter((part) => part.length);
  return element("span", "", ...parts.map((part) => element("i", "", part.join(""))));
}

export function chip(tag, text, queue, detail) {
  const node = tinted(element(tag, "chip", elastic(text)), queue);
  if (detail) node.append(element("small", "", detail));
  node.title = text;
  return node;
}

// A click or Enter on the node goes to the moment, and pointing at it marks the line.
export function linked(node, moment, source = -1, line = 0) {
  Object.assign(node.dataset, { source, line });
  if (moment >= 0) node.dataset.moment = moment;
  node.tabIndex = 0;
  return node;
}

export const empty = (text) => element("li", "empty", text);
export const more = (count, what = "") => element("li", "more", `+${formatNumber(count)} ${what}`);

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

// Not Intl.NumberFormat, whose first use takes a tenth of the time to open a cell.
export const formatNumber = (value) =>
  String(Number(value.toFixed(3))).replace(/^\d+/, (whole) =>
    whole.replace(/\B(?=(\d{3})+$)/g, ","),
  );
export const formatMs = (ms) => `${formatNumber(ms < 10 ? ms : Math.round(ms * 10) / 10)} ms`;

// Scrolls only `pane`; scrollIntoView would move the notebook around the player too.
export function reveal(pane, node) {
  const top = node.offsetTop - pane.scrollTop;
  if (top < 0 || top + node.offsetHeight > pane.clientHeight) {
    pane.scrollTop = node.offsetTop - pane.clientHeight / 3;
  }
}
