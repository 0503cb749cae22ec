// Linking and evaluating ES modules, by the steps of ECMA-262.
//
// _esm.py turns a module into a generator whose first step yields its table of imports and exports.

const { runAsync } = require("./coroutines");
const { defineProperty } = require("./intrinsics");
const { framed, placeAt } = require("./places");
const { awaitValue, pending, settle } = require("./promise");

const AMBIGUOUS = () => {};
let lastAsyncOrder = 0;

// Its properties look like plain data, and always have the variables' present values.
function namespaceOf(getters) {
  const shape = { __proto__: null };
  for (const name of Object.keys(getters).sort()) {
    defineProperty(shape, name, { writable: true, enumerable: true });
  }
  defineProperty(shape, Symbol.toStringTag, { value: "Module" });
  const get = (_, key) => (key in getters ? getters[key]() : shape[key]);
  return new Proxy(Object.preventExtensions(shape), {
    get,
    set: () => false,
    defineProperty: () => false,
    getOwnPropertyDescriptor(_, key) {
      const descriptor = Reflect.getOwnPropertyDescriptor(shape, key);
      return descriptor && { ...descriptor, value: get(shape, key) };
    },
  });
}

class Module {
  #namespace;

  // It is also the getter of a name that stands for the whole module.
  namespace = () => {
    this.#namespace ??= namespaceOf(gettersOf(this));
    return this.#namespace;
  };
}

// A module with no imports that is no ES module. Its kind is "built-in", "json" or "commonjs".
class Foreign extends Module {
  status = "linked";
  sources = [];
  #load;
  #kind;
  #getters = { __proto__: null };

  constructor(load, kind) {
    super();
    this.#load = load;
    this.#kind = kind;
  }

  link() {}

  run() {
    if (this.status === "linked") {
      this.status = "evaluated";
      try {
        this.exports = this.#load();
      } catch (error) {
        this.failure = { error };
      }
    }
    if (this.failure) throw this.failure.error;
    return this.exports;
  }

  names() {
    const own = this.#kind === "json" ? [] : Object.keys(this.run() ?? {});
    return ["default", ...own, ...(this.#kind === "commonjs" ? ["module.exports"] : [])];
  }

  getterOf(name) {
    const isWhole = name === "default" || name === "module.exports";
    if (!isWhole && this.#kind === "json") return null;
    this.#getters[name] ??= () => (isWhole ? this.run() : this.run()[name]);
    return this.#getters[name];
  }
}

function gettersOf(record) {
  const getters = { __proto__: null };
  for (const name of record.names([])) {
    const getter = record.getterOf(name, []);
    if (getter && getter !== AMBIGUOUS) getters[name] = getter;
  }
  return getters;
}

class EsModule extends Module {
  scope = { __proto__: null }; // its imports, which `with` puts in scope
  sources = null; // the modules that it requests, once they are loaded
  status = "unlinked"; // then "linked", "evaluating", "evaluating-async" and "evaluated"
  failure = null;
  cycleRoot = this;
  asyncOrder = 0; // while it has an `await` ahead of it, its own or that of an import
  asyncParents = [];
  awaitedSources = 0;
  #finished = null;

  constructor(factory, meta) {
    super();
    this.meta = meta;
    this.body = factory(this)();
    this.table = this.body.next().value;
  }

  // ---- Linking ----

  // This module and all that it imports, at any depth.
  graph() {
    const members = new Set([this]);
    for (const member of members) for (const source of member.sources) members.add(source);
    return [...members];
  }

  link() {
    const unlinked = this.graph().filter((member) => member.status === "unlinked");
    for (const member of unlinked) member.#bindImports();
    for (const member of unlinked) member.status = "linked";
  }

  #bindImports() {
    const { forwards, imports } = this.table;
    for (const entry of forwards) if (entry[1] !== null) this.#required(entry[0], entry[1]);
    for (const entry of imports) {
      const set = () => {
        throw new TypeError("Assignment to constant variable.");
      };
      const get = this.#required(entry[0], entry[1]);
      defineProperty(this.scope, entry[2], { get, set, configurable: true });
    }
  }

  #required(request, name) {
    const getter = this.#getterFrom(request, name, []);
    if (getter && getter !== AMBIGUOUS) return getter;
    const fault = getter
      ? "contains conflicting star exports for name"
      : "does not provide an export named";
    throw new SyntaxError(
      `The requested module '${this.table.requests[request]}' ${fault} '${name}'`,
    );
  }

  #getterFrom(request, name, seen) {
    const source = this.sources[request];
    return name === null ? source.namespace : source.getterOf(name, seen);
  }

  #stars() {
    const stars = this.table.forwards.filter((entry) => entry[2] === null);
    return stars.map((entry) => this.sources[entry[0]]);
  }

  // ResolveExport: a function that reads the variable, or null, or AMBIGUOUS.
  getterOf(name, seen) {
    if (seen.some((asked) => asked.record === this && asked.name === name)) return null;
    seen.push({ record: this, name });
    const own = this.table.exports.find((entry) => entry[0] === name);
    if (own) return own[1];
    const forward = this.table.forwards.find((entry) => entry[2] === name);
    if (forward) return this.#getterFrom(forward[0], forward[1], seen);
    let found = null;
    for (const source of name === "default" ? [] : this.#stars()) {
      if (source instanceof Foreign && !source.names().includes(name)) continue;
      const getter = source.getterOf(name, seen);
      if (getter && found && getter !== found) return AMBIGUOUS;
      found = getter ?? found;
    }
    return found;
  }

  names(seen) {
    if (seen.includes(this)) return [];
    seen.push(this);
    const starred = this.#stars().flatMap((source) => source.names(seen));
    return [
      ...this.table.exports.map((entry) => entry[0]),
      ...this.table.forwards.map((entry) => entry[2]).filter((name) => name !== null),
      ...starred.filter((name) => name !== "default"),
    ];
  }

  // ---- Evaluating ----

  // Runs what can run now. The promise is settled once the module and its imports have finished.
  evaluate() {
    const root = this.cycleRoot;
    if (root.#finished) return root.#finished;
    root.#finished = pending();
    try {
      root.run();
      if (!root.asyncOrder) settle(root.#finished, false, undefined);
    } catch (error) {
      settle(root.#finished, true, error);
    }
    return root.#finished;
  }

  run() {
    const stack = [];
    try {
      this.#visit(stack, { count: 0 });
    } catch (error) {
      for (const member of stack)
        Object.assign(member, { status: "evaluated", failure: { error } });
      throw error;
    }
  }

  // InnerModuleEvaluation: a depth-first walk, in which each cycle finishes together at its root.
  #visit(stack, visits) {
    if (this.failure) throw this.failure.error;
    if (this.status !== "linked") return;
    this.status = "evaluating";
    const index = visits.count++;
    this.ancestorIndex = index;
    stack.push(this);
    for (const source of new Set(this.sources)) {
      if (source instanceof Foreign) source.run();
      else this.#visitSource(source, stack, visits);
    }
    if (this.awaitedSources || this.table.awaits) this.asyncOrder = ++lastAsyncOrder;
    if (!this.awaitedSources) this.#execute();
    if (this.ancestorIndex !== index) return;
    for (const member of stack.splice(stack.lastIndexOf(this))) {
      member.status = member.asyncOrder ? "evaluating-async" : "evaluated";
      member.cycleRoot = this;
    }
  }

  #visitSource(source, stack, visits) {
    source.#visit(stack, visits);
    const isInCycle = source.status === "evaluating";
    if (isInCycle) this.ancestorIndex = Math.min(this.ancestorIndex, source.ancestorIndex);
    const awaited = isInCycle ? source : source.cycleRoot;
    if (awaited.failure) throw awaited.failure.error;
    if (!awaited.asyncOrder) return;
    this.awaitedSources++;
    awaited.asyncParents.push(this);
  }

  #execute() {
    const { filename } = this.meta;
    if (!this.table.awaits) return framed("module", filename, () => this.body.next());
    const start = Object.defineProperties(() => this.body, {
      name: { value: "module" },
      fileName: { value: filename },
      lineNumber: { value: 1 },
    });
    const fail = (error) => this.#fail(error);
    const place = placeAt(`1 ${filename}`);
    awaitValue(runAsync(start), () => this.#finish(), fail, "module finished", place);
  }

  #succeed() {
    this.asyncOrder = 0;
    this.status = "evaluated";
    if (this.#finished) settle(this.#finished, false, undefined);
  }

  // The modules that waited only for this one run now, in the order in which they were reached.
  #finish() {
    if (this.status === "evaluated") return;
    this.#succeed();
    const ready = [];
    this.#release(ready);
    for (const member of ready.sort((one, other) => one.asyncOrder - other.asyncOrder)) {
      if (member.status === "evaluated") continue;
      try {
        member.#execute();
        if (!member.table.awaits) member.#succeed();
      } catch (error) {
        member.#fail(error);
      }
    }
  }

  #release(ready) {
    for (const parent of this.asyncParents) {
      if (parent.failure || parent.cycleRoot.failure || --parent.awaitedSources) continue;
      ready.push(parent);
      if (!parent.table.awaits) parent.#release(ready);
    }
  }

  #fail(error) {
    if (this.status === "evaluated") return;
    Object.assign(this, { status: "evaluated", failure: { error }, asyncOrder: 0 });
    if (this.#finished) settle(this.#finished, true, error);
    for (const parent of this.asyncParents) parent.#fail(error);
  }
}

module.exports = { EsModule, Foreign, gettersOf, namespaceOf };
