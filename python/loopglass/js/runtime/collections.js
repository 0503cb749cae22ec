// `NodeList` and `HTMLCollection`. Each reads from a source that has `length()` and `item(index)`.

const { call } = require("./bridge");
const { define } = require("./host");

const sources = new WeakMap();
const isIndex = (key) => typeof key === "string" && /^(0|[1-9]\d*)$/.test(key);

class Collection {
  get length() {
    return sources.get(this).length();
  }

  item(index) {
    return sources.get(this).item(index >>> 0) ?? null;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return `${this.constructor.name}(${this.length}) ${require("./inspect").inspect([...this])}`;
  }

  get [Symbol.toStringTag]() {
    return this.constructor.name;
  }
}
define(Collection.prototype, Symbol.iterator, Array.prototype.values);

class NodeList extends Collection {}
for (const name of ["entries", "forEach", "keys", "values"]) {
  define(NodeList.prototype, name, Array.prototype[name]);
}

const hasName = (element, name) => element.id === name || element.getAttribute("name") === name;

class HTMLCollection extends Collection {
  namedItem(name) {
    const found = [...this].filter((element) => name && hasName(element, name));
    return (found.length > 1 ? sources.get(this).group?.(found) : null) ?? found[0] ?? null;
  }
}

const TRAPS = {
  get(list, key, receiver) {
    if (isIndex(key)) return receiver.item(key) ?? undefined;
    if (key in list || typeof key !== "string") return Reflect.get(list, key, receiver);
    return list.namedItem?.call(receiver, key) ?? undefined;
  },
  has: (list, key) => (isIndex(key) ? key < list.length : key in list),
  ownKeys: (list) => [...Object.keys([...Array(list.length)]), ...Reflect.ownKeys(list)],
  getOwnPropertyDescriptor(list, key) {
    if (!isIndex(key) || key >= list.length) return Reflect.getOwnPropertyDescriptor(list, key);
    return { value: list.item(key), enumerable: true, configurable: true };
  },
};

function collection(Kind, source) {
  const list = new Kind();
  const proxy = new Proxy(list, TRAPS);
  sources.set(list, source).set(proxy, source);
  return proxy;
}

// `list` is one of Python's, which follows the tree. `group` joins the elements that share a name.
const live = (Kind, list, group) =>
  collection(Kind, {
    length: () => call(list, "length"),
    item: (index) => call(list, "item", index),
    group,
  });

const fixed = (Kind, nodes) =>
  collection(Kind, { length: () => nodes.length, item: (index) => nodes[index] });

module.exports = { HTMLCollection, NodeList, fixed, live };
