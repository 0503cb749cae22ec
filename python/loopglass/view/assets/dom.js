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
