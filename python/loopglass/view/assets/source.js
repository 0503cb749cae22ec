// The source pane: coloured text, with the current line and its callers marked.

import { byId, element, formatNumber, reveal, tinted } from "./dom.js";
import { calls, jobs, model, moments, PICK, queueOf } from "./model.js";

const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const GRAMMARS = {
  python: {
    comment: "#.*",
    string: `"""[^]*?"""|'''[^]*?'''|${QUOTED}`,
    words:
      "and as assert async await break class continue def del elif else except False finally " +
      "for from global if import in is lambda None nonlocal not or pass raise return True try " +
      "while with yield",
  },
  javascript: {
    comment: String.raw`//.*|/\*[^]*?\*/`,
    string: `\`[^\`]*\`|${QUOTED}`,
    words:
      "async await break case catch class const continue default do else export false finally " +
      "for function if import in let new null of return switch this throw true try typeof " +
      "undefined var while yield",
  },
};
const TOKEN_CLASSES = ["", "comment", "string", "keyword", "number"];

function colouredLines({ text, language, first_line }) {
  const { comment, string, words } = GRAMMARS[language] ?? GRAMMARS.python;
  const keyword = String.raw`(?<!\.)\b(?:${words.replaceAll(" ", "|")})\b`;
  const tokens = new RegExp(String.raw`(${comment})|(${string})|(${keyword})|(\b\d[\d_.]*)`);
  const lines = [element("div", "line")];
  // Splitting on four groups gives plain text and then one slot for each group, over and over.
  text.split(tokens).forEach((piece, index) => {
    const className = TOKEN_CLASSES[index % TOKEN_CLASSES.length];
    piece?.split("\n").forEach((part, row) => {
      if (row > 0) lines.push(element("div", "line"));
      if (part) lines.at(-1).append(className ? element("span", className, part) : part);
    });
  });
  lines.forEach((line, index) => {
    line.dataset.number = first_line + index;
  });
  return lines;
}

const jobsWithCalls = new Set(calls.job);
const listings = new Map();
let shownSource = -1;
const markedLines = new Set();

function showListing(source) {
  if (source < 0 || source === shownSource) return;
  if (!listings.has(source)) {
    const listing = element("div");
    for (const line of colouredLines(model.sources[source])) listing.append(line);
    listing.style.setProperty("--gutter", `${listing.lastChild.dataset.number.length + 1.5}ch`);
    listings.set(source, listing);
  }
  shownSource = source;
  const { lines_before, lines_after } = model.sources[source];
  const leftOut = (count, where) =>
    count ? element("p", "empty", `${formatNumber(count)} ${where} lines are not shown`) : "";
  byId("source").replaceChildren(
    leftOut(lines_before, "earlier"),
    listings.get(source),
    leftOut(lines_after, "later"),
  );
}

function markLine(source, number, className) {
  if (source < 0 || source !== shownSource) return undefined;
  const line = listings.get(source).children[number - model.sources[source].first_line];
  if (!line) return undefined;
  line.classList.add(className);
  markedLines.add(line);
  return line;
}

export function showSource(moment, frames) {
  if (model.sources.length === 0) {
    byId("source").replaceChildren(element("p", "empty", "No source was recorded."));
    return;
  }
  for (const line of markedLines) line.className = "line";
  markedLines.clear();
  const job = moments.job[moment];
  // Once a step has run a line, a mark on the line that scheduled it would look like a jump back.
  const hasOrigin = job >= 0 && (moments.kind[moment] === PICK || !jobsWithCalls.has(job));
  const origin = hasOrigin ? { source: jobs.source[job], line: jobs.line[job] } : { source: -1 };
  const place = frames[0] ?? origin;
  showListing(place.source >= 0 ? place.source : Math.max(shownSource, 0));
  for (const frame of frames.slice(1)) markLine(frame.source, frame.line, "caller");
  const line = markLine(place.source, place.line, frames.length ? "current" : "origin");
  if (line) reveal(byId("source"), tinted(line, queueOf(job)));
  const hint = line && !frames.length ? `scheduled on line ${place.line}` : "";
  const words = [model.sources[shownSource].name, hint];
  byId("source-name").textContent = words.filter(Boolean).join(" · ");
}

// Marks the line of what is under the pointer or has the focus.
export function pointAt(node) {
  document.querySelector(".pointed")?.classList.remove("pointed");
  const { source = -1, line: number, job = -1 } = node.closest("[data-source]")?.dataset ?? {};
  const line = markLine(Number(source), Number(number), "pointed");
  if (line) tinted(line, queueOf(job));
}
