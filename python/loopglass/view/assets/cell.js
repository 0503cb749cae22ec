// Runs in the notebook itself, outside the player's frame: puts that in the cell's output, hides the
// still picture and the table after it, and hands back the keys that belong to the notebook.

// biome-ignore-all lint/correctness/noUndeclaredVariables: Jupyter defines `element`

const KEY_CODES = { Enter: 13, Escape: 27 };
const PLAYER_OUTPUT = ":is(.jp-OutputArea-child, .output_area):has(.loopglass > iframe)";

function outputNode() {
  // In the classic notebook, `element` is a jQuery list.
  if (typeof element !== "undefined") return element[0] ?? element;
  return document.currentScript?.parentNode ?? document.body;
}

// biome-ignore lint/correctness/noUnusedVariables: page.py calls it
function showPlayer(markup) {
  const holder = outputNode().appendChild(document.createElement("div"));
  holder.className = "loopglass";
  holder.innerHTML = markup;
  holder
    .querySelector("style")
    .append(`${PLAYER_OUTPUT} + *, ${PLAYER_OUTPUT} + * + * { display: none !important }`);
  if (window.loopglassHandsBackKeys) return;
  window.loopglassHandsBackKeys = true;
  addEventListener("message", ({ data, source }) => {
    const frame = document.activeElement;
    const key = data?.loopglassKey;
    if (!Object.hasOwn(KEY_CODES, key) || !frame?.matches(".loopglass > iframe")) return;
    if (frame.contentWindow !== source) return;
    const cell = frame.closest(".jp-Cell, .cell");
    frame.blur();
    cell?.focus();
    const pressed = { key, keyCode: KEY_CODES[key], shiftKey: key === "Enter" };
    cell?.dispatchEvent(
      new KeyboardEvent("keydown", { ...pressed, bubbles: true, cancelable: true }),
    );
  });
}
