// Loading ES modules: the program's own, `import()`, and `require` of one.

const { call, helpers, loader, loop, named } = require("./bridge");
const { builtIn } = require("./builtins");
const { EsModule, Foreign, gettersOf, namespaceOf } = require("./es-modules");
const { isNode, unsupported } = require("./host");
const { queueMicrotask } = require("./jobs");
const { exportsOf, failure, locate } = require("./modules");
const { at, placeAt } = require("./places");
const { awaitValue, capability, chain, rejected, resolved } = require("./promise");

// The microtasks that Node's loader takes to pass on the failure of the program's own module.
const TICKS_TO_CRASH = 3;

const records = { __proto__: null }; // by file name, followed by any query

const builtInName = (specifier) => builtIn(specifier) && specifier.replace(/^(node:)?/, "node:");

function define({ filename, directory, url, body }, query = "", main = false) {
  const resolve = (specifier) =>
    builtInName(`${specifier}`) ?? call(loader, "url_for", `${specifier}`, filename);
  const meta = { __proto__: null, dirname: directory, filename, main, resolve, url: url + query };
  records[filename + query] = new EsModule(body, meta);
  return records[filename + query];
}

// The module itself, without its imports.
function open(specifier, importer) {
  const name = builtInName(specifier) ?? locate(specifier, importer, true);
  const query = /^(?:\.|\/|file:)[^?#]*(.*)/s.exec(specifier)?.[1] ?? "";
  if (name + query in records) return records[name + query];
  if (name.startsWith("node:")) {
    const exports = builtIn(name);
    records[name] = new Foreign(() => exports, "built-in");
  } else if (call(loader, "is_module", name)) {
    define(call(loader, "load", name), query);
  } else {
    const kind = name.endsWith(".json") ? "json" : "commonjs";
    records[name + query] = new Foreign(() => exportsOf(name), kind);
  }
  return records[name + query];
}

// Loads all that a module imports, at any depth.
function withSources(root) {
  const members = new Set([root]);
  for (const member of members) {
    member.sources ??= member.table.requests.map((name) => open(name, member.meta.filename));
    for (const source of member.sources) if (source.status === "unlinked") members.add(source);
  }
  return root;
}

function evaluate(record) {
  if (record instanceof EsModule) return record.evaluate();
  record.run();
  return resolved();
}

// ---- `import()` ----

// Node reads the files at once, and then walks their graph with a promise for each module.
// That takes two microtasks for every level of imports that it has not met on the way.
function ticksToWalk(record, seen) {
  if (seen.has(record)) return 0;
  seen.add(record);
  let slowest = 0;
  for (const source of record.sources) slowest = Math.max(slowest, ticksToWalk(source, seen));
  return slowest + 2;
}

async function linkModules(record) {
  const seen = new Set();
  for (let ticks = ticksToWalk(record, seen); ticks >= 0; ticks--) await null;
  record.link();
  for (const member of seen) member.linking = resolved();
}

async function runModule(record) {
  record.linking ??= linkModules(record);
  await record.linking;
  await evaluate(record);
}

async function importModule(specifier, importer) {
  const record = await withSources(open(specifier, importer));
  await runModule(record);
  return record.namespace();
}

// Each of Node's layers hands the promise on through an async function of its own, and V8 adds a `then`.
const handedOn = async (promise) => promise;

// A page fetches the module, so even one that is nearby comes in a later task.
function importInPage(specifier, importer) {
  const { promise, resolve, reject } = capability();
  const name = `import ${specifier}`;
  const load = () => {
    try {
      const record = withSources(open(specifier, importer));
      record.link();
      awaitValue(evaluate(record), () => resolve(record.namespace()), reject, name);
    } catch (error) {
      reject(error);
    }
  };
  call(loop, "post_task", named(name, load));
  return promise;
}

function importLater(importer, specifier, options) {
  try {
    const name = `${specifier}`;
    for (const [key, value] of Object.entries(options?.with ?? {})) {
      if (key !== "type" || value !== "json")
        throw unsupported(`The import attribute ${key}: ${value}`);
    }
    if (!isNode) return importInPage(name, importer);
    return chain(handedOn(handedOn(importModule(name, importer))));
  } catch (error) {
    return rejected(error);
  }
}

// ---- `require` of an ES module ----

function requireModule(filename) {
  const record = withSources(records[filename] ?? define(call(loader, "load", filename)));
  if (record.status === "evaluating") {
    throw failure(`Cannot require() ES Module ${filename} in a cycle`, "ERR_REQUIRE_CYCLE_MODULE");
  }
  record.link();
  if (record.graph().some((member) => member.table?.awaits)) {
    const message = `require() cannot load ${filename}, which uses top-level await`;
    throw failure(message, "ERR_REQUIRE_ASYNC_MODULE");
  }
  record.run();
  const getters = gettersOf(record);
  if (getters["module.exports"]) return getters["module.exports"]();
  if (!getters.default || getters.__esModule) return record.namespace();
  // Code that was compiled to CommonJS looks for this mark before it reads `default`.
  record.marked ??= namespaceOf(Object.assign(getters, { __esModule: () => true }));
  return record.marked;
}

// ---- The program's own module, whose top level is a microtask ----

function crash(error, ticks = isNode ? TICKS_TO_CRASH : 0) {
  if (!ticks) throw error;
  queueMicrotask(named("module failed", () => crash(error, ticks - 1)));
}

// Node's way of saying that the loop ran dry before the module could finish.
function warnIfUnfinished(record) {
  if (record.status === "evaluated") return;
  const { process } = require("./process");
  process.stderr.write(`Warning: Detected unsettled top-level await in ${record.meta.filename}\n`);
  process.exitCode ??= 13;
}

function startMain(record) {
  withSources(record).link();
  for (const member of record.graph()) member.linking = resolved();
  const finished = record.evaluate();
  if (record.status === "evaluated" && !record.failure) return;
  let check;
  if (isNode && !record.failure) {
    const warn = named("unsettled await", (failed) => void (failed || warnIfUnfinished(record)));
    check = call(helpers, "listen", "exit", warn);
  }
  const succeed = () => check && call(loop, "off", "exit", check);
  const name = record.failure ? "module failed" : "main module finished";
  awaitValue(finished, succeed, crash, name, placeAt(`1 ${record.meta.filename}`));
}

function runMainModule(file) {
  const record = define(file, "", true);
  at(file.filename, 1, () => queueMicrotask(named("module", () => startMain(record))));
}

// A page's `<script type="module">`, which runs at once. The query tells inline ones apart.
function runPageModule(file, query) {
  const record = records[file.filename + query] ?? define(file, query);
  record.meta.url = file.url;
  if (record.status === "unlinked") startMain(record);
}

module.exports = { importLater, requireModule, runMainModule, runPageModule };
