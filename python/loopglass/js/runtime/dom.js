// `document` and `MutationObserver`: fronts on the browser host's tree.

const { adopt, call, get, keywords, loop, makers, named } = require("./bridge");
const { Event, EventTarget, defineHandlers } = require("./events");
const { inSnakeCase, passThrough } = require("./fronts");
const { checkCallback, define, unsupported, unsupportedMembers } = require("./host");

const SIMPLE_SELECTOR = /^([a-z][\w-]*)?(?:#([\w-]+))?(?:\.([\w-]+))?$/i;
// A program may hang properties of its own on a node, so a node keeps one front for good.
const nodes = [];

const asNode = (item) => (item instanceof Node ? item : document.createTextNode(item));

function checkClassName(name) {
  if (/^\S+$/.test(name)) return `${name}`;
  const kind = name === "" ? "SyntaxError" : "InvalidCharacterError";
  throw new DOMException(`A class name is one word, and '${name}' is not.`, kind);
}

const declarationsOf = (style) =>
  Object.entries(style)
    .filter(([, value]) => value)
    .map(([name, value]) => `${name.replace(/[A-Z]/g, "-$&").toLowerCase()}: ${value};`)
    .join(" ");

// An element's `classList`. It keeps nothing, so it always agrees with the attribute.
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

  toString() {
    return this.#element.className;
  }

  #write(names) {
    if (!names.length && !this.#element.hasAttribute("class")) return;
    this.#element.className = [...new Set(names)].join(" ");
  }
}
unsupportedMembers(DOMTokenList.prototype, "classList.", "forEach item replace value");

class Node extends EventTarget {
  append(...items) {
    for (const item of items) this.appendChild(asNode(item));
  }

  replaceChildren(...items) {
    call(this, "replace_children", ...items.map(asNode));
  }

  querySelectorAll(selector) {
    const [whole, tag, id, className] = SIMPLE_SELECTOR.exec(selector) ?? [];
    if (!whole) throw unsupported(`The selector '${selector}'`);
    const matches = (element) =>
      (!tag || element.tagName === tag.toUpperCase()) &&
      (!id || element.id === id) &&
      (!className || element.classList.contains(className));
    const below = (parent) => parent.children.flatMap((child) => [child, ...below(child)]);
    return below(this).filter(matches);
  }

  querySelector(selector) {
    return this.querySelectorAll(selector)[0] ?? null;
  }

  get parentElement() {
    return this.parentNode instanceof Element ? this.parentNode : null;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return call(this, "__repr__");
  }
}
passThrough(Node, {
  methods: "appendChild contains insertBefore remove removeChild",
  properties: `childNodes children firstChild isConnected lastChild nextSibling parentNode
    previousSibling`,
});
defineHandlers(Node.prototype, "change click input keydown keyup mousedown mouseup submit");

class Text extends Node {}
passThrough(Text, { settable: "data" });

class Element extends Node {
  getAttribute(name) {
    return call(this, "get_attribute", `${name}`) ?? null;
  }

  setAttribute(name, value) {
    call(this, "set_attribute", `${name}`, `${value}`);
  }

  // There is no layout, but a change of style is heard by observers and asks for a frame.
  get style() {
    const set = (style, name, value) => {
      if ((style[name] ?? "") === `${value ?? ""}`) return true;
      style[name] = `${value ?? ""}`;
      this.setAttribute("style", style.cssText ?? declarationsOf(style));
      return true;
    };
    // A property that was never set is empty. Methods, such as `setProperty`, are lacking.
    const isProperty = (name) => typeof name === "string" && !/^(then|toJSON|item)$|Property/.test(name);
    const read = (style, name) => style[name] ?? (isProperty(name) ? "" : undefined);
    return define(this, "style", new Proxy({}, { get: read, set }));
  }

  get classList() {
    return define(this, "classList", new DOMTokenList(this));
  }

  get hidden() {
    return this.hasAttribute("hidden");
  }

  set hidden(isHidden) {
    if (isHidden) this.setAttribute("hidden", "");
    else this.removeAttribute("hidden");
  }
}
passThrough(Element, {
  methods: "click hasAttribute removeAttribute",
  properties: "tagName",
  settable: "id textContent",
});
for (const [name, attribute] of Object.entries({ className: "class", title: "title" })) {
  Object.defineProperty(Element.prototype, name, {
    get() {
      return this.getAttribute(attribute) ?? "";
    },
    set(value) {
      this.setAttribute(attribute, value);
    },
  });
}
const descriptorOf = (Front, name) => Object.getOwnPropertyDescriptor(Front.prototype, name);
Object.defineProperty(Element.prototype, "innerText", descriptorOf(Element, "textContent"));
Object.defineProperty(Text.prototype, "textContent", descriptorOf(Text, "data"));
unsupportedMembers(
  Element.prototype,
  "element.",
  `after animate before clientHeight clientWidth cloneNode closest dataset focus
  getBoundingClientRect innerHTML insertAdjacentHTML matches offsetHeight offsetWidth outerHTML
  prepend scrollTop`,
);

class Document extends Node {
  createTextNode(text) {
    return call(this, "create_text_node", `${text}`);
  }

  createElement(name, options) {
    require("./arguments").refuseOptions("createElement", options, "is");
    return call(this, "create_element", `${name}`);
  }

  getElementById(id) {
    return call(this, "get_element_by_id", `${id}`) ?? null;
  }

  addEventListener(type, ...rest) {
    super.addEventListener(type, ...rest);
    require("./window").expect(type);
  }
}
passThrough(Document, { properties: "body documentElement head" });
Object.assign(Document.prototype, { hidden: false, visibilityState: "visible" });
unsupportedMembers(
  Document.prototype,
  "document.",
  "cookie createDocumentFragment getElementsByClassName getElementsByTagName readyState write",
);

for (const Front of [Document, Element, Text]) {
  makers.set(Front.name, () => nodes[nodes.push(Object.create(Front.prototype)) - 1]);
}
const document = get(loop, "document");

class MutationRecord {}
passThrough(MutationRecord, {
  python: "MutationRecord",
  properties: "addedNodes attributeName oldValue removedNodes target type",
});

class MutationObserver {
  constructor(callback) {
    const deliver = named(checkCallback(callback), (records) => void callback(records, this));
    adopt(this, call(loop, "MutationObserver", deliver));
  }

  observe(target, options = {}) {
    const asked = Object.entries(options).map(([name, value]) => [
      name,
      name === "attributeFilter" || value === undefined ? value : Boolean(value),
    ]);
    call(this, "observe", target, keywords(inSnakeCase(Object.fromEntries(asked))));
  }
}
passThrough(MutationObserver, { methods: "disconnect takeRecords" });

const MOUSE_DETAILS = { button: 0, buttons: 0, clientX: 0, clientY: 0, screenX: 0, screenY: 0 };
Object.assign(MOUSE_DETAILS, { altKey: false, ctrlKey: false, metaKey: false, shiftKey: false });
Object.assign(MOUSE_DETAILS, { detail: 0, relatedTarget: null, view: null });

class MouseEvent extends Event {
  constructor(type, options) {
    super(type, options);
    for (const [name, usual] of Object.entries(MOUSE_DETAILS)) this[name] = options?.[name] ?? usual;
  }
}

module.exports = { Element, HTMLElement: Element, MouseEvent, MutationObserver, Node, document };
