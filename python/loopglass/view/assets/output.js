// The output pane. A line may have been written in pieces, each at a moment of its own.

import { byId, element, formatNumber, linked, reveal, tinted } from "./dom.js";
import { firstIndex, model, moments, output, queueOf, strings } from "./model.js";

const NEWEST_LINES = 100;
const MORE_LINES = 1000;

const firstPieces = [];
const laterPieces = new Map(); // by line
const lastLines = []; // by loop
output.moment.forEach((moment, piece) => {
  const loop = moments.loop[moment];
  if (output.continues[piece] && lastLines[loop] !== undefined) {
    if (!laterPieces.has(lastLines[loop])) laterPieces.set(lastLines[loop], []);
    laterPieces.get(lastLines[loop]).push(piece);
    return;
  }
  if (!output.is_error[piece]) lastLines[loop] = firstPieces.length;
  firstPieces.push(piece);
});

function outputRow(line, moment) {
  const pieces = [firstPieces[line], ...(laterPieces.get(line) ?? [])].filter(
    (piece) => output.moment[piece] <= moment,
  );
  const last = pieces.at(-1);
  const text = pieces.map((piece) => strings[output.text[piece]]).join("");
  const row = linked(
    element("div", output.is_error[last] ? "error" : "", text),
    output.origin[last],
  );
  row.classList.toggle("fresh", output.moment[last] === moment);
  const loop = moments.loop[output.moment[last]];
  if (loop) row.dataset.loop = model.loops[loop].name;
  return tinted(row, queueOf(moments.job[output.moment[last]]));
}

function outputRows(start, stop, moment) {
  return Array.from({ length: stop - start }, (_, at) => outputRow(start + at, moment));
}

// A button that puts the lines before `stop` in its own place.
function earlierLines(stop, moment) {
  if (!stop) return [];
  const button = element("button", "", `Show earlier lines (${formatNumber(stop)})`);
  button.onclick = () => {
    const start = Math.max(0, stop - MORE_LINES);
    const rows = outputRows(start, stop, moment);
    button.replaceWith(...earlierLines(start, moment), ...rows);
    rows.at(-1).focus({ preventScroll: true });
    reveal(byId("output"), rows.at(-1));
  };
  return [button];
}

export function showOutput(moment) {
  const total = firstPieces.length;
  const count = firstIndex(total, (line) => output.moment[firstPieces[line]] > moment);
  const start = Math.max(0, count - NEWEST_LINES);
  const rows = outputRows(start, count, moment);
  byId("output").replaceChildren(...earlierLines(start, moment), ...rows);
  if (rows.length) reveal(byId("output"), rows.at(-1));
  byId("output-count").textContent = `${formatNumber(count)} of ${formatNumber(total)}`;
}
