// The objects that stand for an element's attributes: `classList`, `dataset` and `style`.
// They keep nothing, so they always agree with the attributes.

const { accessor } = require("./members");
const { ask } = require("./page");

const withDashes = (name) => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
const inCamelCase = (name) => name.replace(/-([a-z])/g, (_, letter) => letter.toUpperCase());

function checkClassName(name) {
  if (/^\S+$/.test(name)) return `${name}`;
  const kind = name === "" ? "SyntaxError" : "InvalidCharacterError";
  throw new DOMException(`A class name is one word, and '${name}' is not.`, kind);
}

class DOMTokenList {
  #element;

  constructor(element) {
    this.#element = element;
  }

  [Symbol.iterator]() {
    return new Set(this.#element.className.match(/\S+/g)).values();
  }

  get length() {
    return [...this].length;
  }

  contains(name) {
    return [...this].includes(`${name}`);
  }

  add(...names) {
    this.#write([...this, ...names.map(checkClassName)]);
  }

  remove(...names) {
    const unwanted = names.map(checkClassName);
    this.#write([...this].filter((name) => !unwanted.includes(name)));
  }

  toggle(name, force) {
    const isThere = this.contains(checkClassName(name));
    const isWanted = force === undefined ? !isThere : Boolean(force);
    if (isWanted !== isThere) this[isWanted ? "add" : "remove"](name);
    return isWanted;
  }

  replace(old, name) {
    if (!this.contains(checkClassName(old))) return false;
    this.#write([...this].map((one) => (one === `${old}` ? checkClassName(name) : one)));
    return true;
  }

  item(index) {
    return [...this][index] ?? null;
  }

  forEach(callback, receiver) {
    for (const [index, name] of [...this].entries()) callback.call(receiver, name, index, this);
  }

  get value() {
    return this.#element.className;
  }

  set value(text) {
    this.#element.className = text;
  }

  toString() {
    return this.#element.className;
  }

  #write(names) {
    if (!names.length && !this.#element.hasAttribute("class")) return;
    this.#element.className = [...new Set(names)].join(" ");
  }
}
// Nobody gives an element more classes than this and then asks for one by its number.
for (let index = 0; index < 32; index++) {
  accessor(DOMTokenList, index, (list) => list.item(index) ?? undefined);
}

// An object whose properties are the entries of `store`, unless `members` has the name.
function asRecord(store, members = {}) {
  const isEntry = (key) => typeof key === "string" && !(key in members);
  const entry = (value) => ({ value, writable: true, enumerable: true, configurable: true });
  return new Proxy(members, {
    get: (_, key) => (isEntry(key) ? store.get(key) : members[key]),
    set(_, key, value) {
      if (!isEntry(key)) return Reflect.set(members, key, value);
      store.set(key, value);
      return true;
    },
    deleteProperty(_, key) {
      if (isEntry(key)) store.delete(key);
      return true;
    },
    has: (_, key) => (isEntry(key) ? store.get(key) !== undefined : key in members),
    ownKeys: () => [...store.keys()],
    getOwnPropertyDescriptor: (_, key) =>
      isEntry(key) && store.get(key) !== undefined ? entry(store.get(key)) : undefined,
  });
}

const datasetOf = (element) =>
  asRecord({
    get: (key) => element.getAttribute(`data-${withDashes(key)}`) ?? undefined,
    set: (key, value) => element.setAttribute(`data-${withDashes(key)}`, value),
    delete: (key) => element.removeAttribute(`data-${withDashes(key)}`),
    keys: () =>
      element
        .getAttributeNames()
        .filter((name) => name.startsWith("data-"))
        .map((name) => inCamelCase(name.slice("data-".length))),
  });

// There is no layout, but a change of style is heard by observers and asks for a frame.
class CSSStyleDeclaration {
  #element;
  #text = null; // the attribute that #parsed agrees with
  #parsed = new Map();

  constructor(element) {
    this.#element = element;
    for (const name of ["getPropertyValue", "removeProperty", "setProperty"]) {
      Object.defineProperty(this, name, { value: this[name].bind(this), configurable: true });
    }
  }

  get #declarations() {
    const text = this.#element.getAttribute("style");
    if (text !== this.#text) this.#parsed = new Map(ask("declarations", text ?? ""));
    this.#text = text;
    return this.#parsed;
  }

  #write(declarations) {
    this.#parsed = declarations;
    this.#text = Array.from(declarations, ([name, value]) => `${name}: ${value};`).join(" ");
    this.#element.setAttribute("style", this.#text);
  }

  get cssText() {
    return Array.from(this.#declarations, ([name, value]) => `${name}: ${value};`).join(" ");
  }

  set cssText(text) {
    this.#write(new Map(ask("declarations", `${text ?? ""}`)));
  }

  get length() {
    return this.#declarations.size;
  }

  getPropertyValue(name) {
    return this.#declarations.get(name)?.replace(/ !important$/, "") ?? "";
  }

  setProperty(name, value, priority) {
    if (`${value ?? ""}` === "") return void this.removeProperty(name);
    const [declarations, text] = [
      this.#declarations,
      priority ? `${value} !important` : `${value}`,
    ];
    if (declarations.get(name) !== text) this.#write(declarations.set(name, text));
  }

  removeProperty(name) {
    const value = this.getPropertyValue(name);
    if (this.#declarations.delete(name)) this.#write(this.#parsed);
    return value;
  }
}

function styleOf(element) {
  const style = new CSSStyleDeclaration(element);
  const isProperty = (key) => !/^(then|toJSON|item)$/.test(key);
  return asRecord(
    {
      get: (key) => (isProperty(key) ? style.getPropertyValue(withDashes(key)) : undefined),
      set: (key, value) => style.setProperty(withDashes(key), value),
      delete() {},
      keys: () => [],
    },
    style,
  );
}

module.exports = { DOMTokenList, asRecord, datasetOf, styleOf };
