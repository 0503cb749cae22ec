// The keyboard. A key works the player, unless what has the focus needs it.

import { byId } from "./dom.js";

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
const SCROLLING_KEYS = new Set(["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End"]);

// A control that was clicked has the focus only by the way, and so keeps no keys.
let isClicked = false;

function needsKey(target, key) {
  const pane = target.closest(".scroll");
  // A click on a chip or a bar is meant to move the player, and not to choose its pane.
  const isChosen = !isClicked || (target === pane && pane.id !== "timeline");
  if (pane && SCROLLING_KEYS.has(key)) return isChosen && pane.scrollHeight > pane.clientHeight + 1;
  if (isClicked) return false;
  return target.matches("select") || (key === " " && target.matches("button, [type=checkbox]"));
}

function pressKey(event) {
  const { key, target } = event;
  if (key === "Tab") isClicked = false;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape" || (key === "Enter" && event.shiftKey)) {
    event.preventDefault();
    target.blur();
    parent.postMessage({ loopglassKey: key }, "*"); // See cell.js.
  } else if (key === "Enter" && target.matches("[data-moment]")) {
    target.click();
  } else if (Object.hasOwn(KEYS, key) && !needsKey(target, key)) {
    event.preventDefault();
    if (isClicked && target.matches("button, input, select")) target.blur();
    byId(KEYS[key]).click();
    // The panes are filled afresh, which would lose the focus of a chip or a line.
    if (!target.isConnected) focusedPane?.focus({ preventScroll: true });
  }
}

let focusedPane;

export function listenToKeys() {
  for (const pane of document.querySelectorAll(".scroll")) pane.tabIndex = 0;
  document.addEventListener("keydown", pressKey);
  document.addEventListener("focusin", ({ target }) => {
    focusedPane = isClicked ? undefined : target.closest(".scroll");
  });
  document.addEventListener("pointerdown", () => {
    isClicked = true;
  });
}
