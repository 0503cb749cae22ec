// A page from its first tag to its `load` event, and the scripts that it runs on the way.

const { call, get, loader, loop, named, set } = require("./bridge");
const { document } = require("./document");
const { Event } = require("./events");
const { settings, unsupported } = require("./host");
const { afterMicrotasks, arrival, ask, nextTask, note, perform, step } = require("./page");

const CLASSIC = /^((text|application)\/(x-)?(java|ecma)script)?$/;
const deferred = []; // scripts that wait for the end of parsing
const inOrder = []; // inserted scripts that must run in the order of their insertion
const waitingForLoad = new Set();
let whenAllLoaded = null;
let state = "loading";
let running = null; // the classic script that is, and what it has written
let unnamed = 0;

// ---- What is still on its way ----

// Performs the sequence. The page's `load` event waits for its end.
function delayingLoad(sequence) {
  function* tracked() {
    waitingForLoad.add(sequence);
    yield* sequence;
    waitingForLoad.delete(sequence);
    if (!waitingForLoad.size) whenAllLoaded?.();
  }
  perform(tracked());
}

// Starts at once. A sequence that yields the result gets the bytes, or undefined for a failure.
function download(url) {
  let outcome;
  let waiting;
  const finish = (bytes, why) => {
    // The site makes its own note of a missing file.
    if (!bytes && !why.endsWith(" 404")) note(`${url.slice(0, 200)} could not be loaded: ${why}.`);
    outcome = { bytes };
    waiting?.(bytes);
  };
  ask("download", require("./blob").fetchable(url), finish);
  return (resume) => {
    if (outcome) resume(outcome.bytes);
    else waiting = resume;
  };
}

// ---- Scripts ----

// Code with a line stands there in the page's file. Other code gets a name of its own.
function compile(text, kind, line, what) {
  const filename = line ? settings.filename : `<${what} ${++unnamed}>`;
  return call(loader, "load_text", text, filename, kind, line);
}

class Script {
  // The line is 0 for a script that is not in the page's file.
  constructor(element, kind, line) {
    Object.assign(this, { element, kind, line, url: element.getAttribute("src") });
    this.text = element.textContent;
    this.file = this.url === null ? null : ask("file_for", this.url);
    this.arrival = this.url === null ? null : download(this.url);
  }

  // Null if the element holds no code to run.
  static of(element, line) {
    const type = element.type.trim().toLowerCase();
    if (type === "importmap") note("An import map is not supported by loopglass.");
    if (type === "module") return new Script(element, "module", line);
    return CLASSIC.test(type) && !element.noModule ? new Script(element, "script", line) : null;
  }

  // Waits until it can run, or has failed to load.
  *ready() {
    if (this.arrival) {
      const bytes = yield this.arrival;
      this.text = bytes && new (require("./text").TextDecoder)().decode(bytes);
    }
    // Imports are read at once, so one wait stands for them all.
    const imports = this.kind === "module" && /\b(from|import)\s*["']/.test(this.text ?? "");
    if (imports) yield arrival("load imports");
  }

  *run(asStep = step) {
    if (this.text === undefined) return yield [this.element, new Event("error")];
    const fileName = this.file ?? (this.line && !this.arrival ? settings.filename : undefined);
    const name = this.kind === "module" ? "module" : "script";
    const place = { name, fileName, lineNumber: this.arrival ? 1 : this.line };
    yield asStep(named(place, () => this.evaluate()));
    if (this.arrival) yield [this.element, new Event("load")];
  }

  evaluate() {
    const line = this.arrival ? 0 : this.line;
    const file = this.file
      ? call(loader, "load_text", this.text, this.file, this.kind, 0)
      : compile(this.text, this.kind, line, "inserted script");
    if (this.kind === "module") {
      return require("./imports").runPageModule(file, line ? `#${++unnamed}` : "");
    }
    const outer = running;
    running = { element: this.element, canWrite: this.isBlocking, last: this.element };
    try {
      require("./scripts").runScript(file);
    } finally {
      running = outer;
    }
  }
}

function* loadAndRun(script) {
  yield* script.ready();
  yield* script.run();
}

function* runWhenReady(script) {
  if (!script.arrival) yield nextTask("start module");
  yield* loadAndRun(script);
}

function* runInOrder() {
  while (inOrder.length) {
    yield* loadAndRun(inOrder[0]);
    inOrder.shift();
  }
}

function evaluateInside(script) {
  try {
    script.evaluate();
  } catch (error) {
    require("./window").reportError(error);
  }
}

// For a script that a program has made: when it enters the document, or gets its code there.
function startInserted(element) {
  const hasCode = element.hasAttribute("src") || element.textContent;
  if (!hasCode || !element.isConnected || get(element, "is_started")) return;
  set(element, "is_started", true);
  const script = Script.of(element, 0);
  if (!script) return;
  if (!script.arrival && script.kind === "script") return evaluateInside(script);
  if (!script.arrival || element.async) delayingLoad(runWhenReady(script));
  else if (inOrder.push(script) === 1) delayingLoad(runInOrder());
}

// What is written follows the running script. The parser is not fed, so each piece must be whole.
function write(html) {
  const isPlain = !settings.isHtml && readyState() === "loading";
  if (!running?.canWrite && !isPlain) throw unsupported("document.write after the page's parsing");
  for (const [, tag] of html.matchAll(/<\/([a-z][a-z\d]*)/gi)) {
    if (new RegExp(`<${tag}\\b`, "i").test(html)) continue;
    throw unsupported(`document.write of </${tag}> apart from its opening tag`);
  }
  if (/<script/i.test(html)) throw unsupported("document.write of a script");
  const fragment = require("./dom").parsed(html, running?.element.parentNode ?? document.body);
  if (!running?.canWrite) return document.body.append(fragment);
  const last = fragment.lastChild ?? running.last;
  running.last.after(fragment);
  running.last = last;
}

// ---- The page ----

// The run's first step has begun already, so the first script needs none of its own.
const inThisStep = (callback) => (resume) => {
  afterMicrotasks(resume);
  callback();
};

function* parsing() {
  let asStep = inThisStep;
  for (let found = ask("parse_on"); found; found = ask("parse_on")) {
    const [element, line] = found;
    if (typeof line !== "number") {
      require("./elements").activate(element, line);
      continue;
    }
    require("./elements").inOrder.add(element);
    const script = Script.of(element, line);
    const canWait = script?.arrival || script?.kind === "module";
    if (!script) continue;
    if (canWait && element.hasAttribute("async")) {
      delayingLoad(runWhenReady(script));
    } else if (script.kind === "module" || (canWait && element.defer)) {
      deferred.push(script);
    } else {
      script.isBlocking = true;
      yield* script.ready();
      yield* script.run(script.arrival ? step : asStep);
      asStep = step;
    }
  }
}

function enter(next) {
  state = next;
  return [document, new Event("readystatechange")];
}

// Chromium ends the parsing in a task of its own, so a script's zero timers come before that.
function* finishing() {
  yield afterMicrotasks;
  yield nextTask("end of parsing");
  yield enter("interactive");
  for (const script of deferred) yield* loadAndRun(script);
  yield [document, new Event("DOMContentLoaded", { bubbles: true })];
  if (waitingForLoad.size) {
    yield (resume) => {
      whenAllLoaded = resume;
    };
    whenAllLoaded = null;
  }
  yield enter("complete");
  yield [globalThis, new Event("load")];
  yield [globalThis, Object.assign(new Event("pageshow"), { persisted: false })];
}

function runPage() {
  call(loader, "show_page");
  require("./window");
  function* whole() {
    yield* parsing();
    yield* finishing();
  }
  perform(whole());
}

// A lone script is the last thing in an empty page. The page's loading takes steps only if the
// script shows an interest in it.
let isFollowed = settings.isHtml;

function readyState() {
  if (isFollowed) return state;
  isFollowed = true;
  require("./window");
  if (get(loop, "phase") === "script") perform(finishing());
  else state = "complete";
  return state;
}

module.exports = {
  compile,
  currentScript: () => running?.element ?? null,
  delayingLoad,
  download,
  readyState,
  runPage,
  startInserted,
  write,
};
