// `URL` and `URLSearchParams`. Python's library for the URL standard parses and writes them.

const { coded } = require("./arguments");
const { call, helpers } = require("./bridge");
const { CONTENTS } = require("./host");
const { accessor, makeIterable, tagByName } = require("./members");

const urls = call(helpers, "urls");
const SETTABLE = "protocol username password host hostname port pathname search hash".split(" ");

const text = (value) => `${value}`.toWellFormed();

function pairsFrom(given) {
  if (Object(given) !== given) return call(urls, "pairs", text(given));
  const pairs = Symbol.iterator in given ? Array.from(given) : Object.entries(given);
  return pairs.map((pair) => {
    const items = Object(pair) === pair && Symbol.iterator in pair ? Array.from(pair, text) : [];
    if (items.length === 2) return items;
    const message = "Each query pair must be an iterable [name, value] tuple";
    throw coded(TypeError, "ERR_INVALID_TUPLE", message);
  });
}

// A URL and its searchParams keep each other up to date through these.
let followQuery;
let reportChanges;

class URLSearchParams {
  #pairs;
  #changed;

  static {
    followQuery = (params, query) => {
      params.#pairs = pairsFrom(query);
    };
    reportChanges = (params, changed) => {
      params.#changed = changed;
      return params;
    };
  }

  constructor(given = "") {
    this.#pairs = pairsFrom(given);
  }

  #matcher(name, value) {
    const [key, wanted] = [text(name), value === undefined ? value : text(value)];
    return (pair) => pair[0] === key && (wanted === undefined || pair[1] === wanted);
  }

  get size() {
    return this.#pairs.length;
  }

  getAll(name) {
    return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
  }

  get(name) {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }

  has(name, value) {
    return this.#pairs.some(this.#matcher(name, value));
  }

  append(name, value) {
    this.#pairs.push([text(name), text(value)]);
    this.#changed?.();
  }

  delete(name, value) {
    const matches = this.#matcher(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#changed?.();
  }

  set(name, value) {
    const matches = this.#matcher(name);
    const first = this.#pairs.findIndex(matches);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#pairs.splice(first < 0 ? this.size : first, 0, [text(name), text(value)]);
    this.#changed?.();
  }

  sort() {
    this.#pairs.sort(([left], [right]) => (left < right ? -1 : +(left > right)));
    this.#changed?.();
  }

  *entries() {
    for (let index = 0; index < this.size; index++) yield this.#pairs[index].slice();
  }

  toString() {
    return call(urls, "query", this.#pairs);
  }

  [CONTENTS](show) {
    return this.#pairs.map(([name, value]) => `${show(name)} => ${show(value)}`);
  }
}
makeIterable(URLSearchParams);

const parse = (url, base) => call(urls, "parse", text(url), base === undefined ? null : text(base));

function parseOrThrow(url, base) {
  const parts = parse(url, base);
  if (parts) return parts;
  throw coded(TypeError, "ERR_INVALID_URL", "Invalid URL", { input: `${url}` });
}

class URL {
  #known;
  #params;
  #paramsChanged = false; // Writing the query at each append() would take quadratic time.

  constructor(url, base) {
    this.#known = parseOrThrow(url, base);
  }

  get #parts() {
    if (this.#paramsChanged) {
      this.#paramsChanged = false;
      this.#known = call(urls, "change", this.#known.href, "search", `${this.#params}`);
    }
    return this.#known;
  }

  #replace(parts, hasNewQuery) {
    this.#known = parts;
    this.#paramsChanged = false;
    if (hasNewQuery && this.#params) followQuery(this.#params, parts.search);
  }

  static {
    for (const name of SETTABLE) {
      const write = (url, value) =>
        url.#replace(call(urls, "change", url.#parts.href, name, text(value)), name === "search");
      accessor(URL, name, (url) => url.#parts[name], write);
    }
  }

  get href() {
    return this.#parts.href;
  }

  set href(url) {
    this.#replace(parseOrThrow(url), true);
  }

  get origin() {
    return this.#parts.origin;
  }

  get searchParams() {
    this.#params ??= reportChanges(new URLSearchParams(this.search), () => {
      this.#paramsChanged = true;
    });
    return this.#params;
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  [CONTENTS](show) {
    const { hash, ...others } = this.#parts;
    const all = { ...others, searchParams: this.searchParams, hash };
    return Object.entries(all).map(([name, value]) => `${name}: ${show(value)}`);
  }

  static canParse(url, base) {
    return !!parse(url, base);
  }

  static parse(url, base) {
    return URL.canParse(url, base) ? new URL(url, base) : null;
  }

  static createObjectURL(blob) {
    return require("./blob").register(blob);
  }

  static revokeObjectURL(address) {
    require("./blob").registered.delete(`${address}`);
  }
}
tagByName(URL, URLSearchParams);

module.exports = { URL, URLSearchParams };
