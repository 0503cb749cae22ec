// The nodes of a page: fronts on the browser host's tree. document.js has the root.

const { call, get, makers, set } = require("./bridge");
const { ALL: EVENT_TYPES } = require("./event-types");
const { EventTarget, defineHandlers } = require("./events");
const { passThrough } = require("./fronts");
const { define, unsupported } = require("./host");
const { accessor, mixInto } = require("./members");
const { ask, lacking } = require("./page");

// A program may hang properties of its own on a node, so a node keeps one front for good.
const nodes = [];
const childLists = new WeakMap();
const collections = () => require("./collections");

// Python's class of this name gets a front of the class that `find` gives.
function makeFronts(python, find) {
  makers.set(python, () => nodes[nodes.push(Object.create(find().prototype)) - 1]);
}

const asNode = (item) =>
  item instanceof Node ? item : require("./document").document.createTextNode(item);

// Several items go into the tree together, as a fragment.
function asOneNode(items) {
  if (items.length === 1) return asNode(items[0]);
  const fragment = ask("fragment");
  for (const item of items) fragment.appendChild(asNode(item));
  return fragment;
}

function firstNotAmong(items, start, link) {
  let node = start;
  while (node && items.includes(node)) node = node[link];
  return node;
}

function elementFrom(start, link) {
  let node = start;
  while (node && !(node instanceof Element)) node = node[link];
  return node;
}

// Takes a new node, with those of its elements that have inline handlers or load something.
function activated([node, actives]) {
  for (const [element, lines] of actives) require("./elements").activate(element, lines);
  return node;
}

function childList(parent, Kind, attribute) {
  if (!childLists.has(parent)) childLists.set(parent, {});
  const lists = childLists.get(parent);
  lists[attribute] ??= collections().live(Kind, ask("children", parent, attribute));
  return lists[attribute];
}

// Python knows the tree, but not which elements are checked or have the focus.
function search(how, root, given) {
  const selector = `${given}`;
  const states = {};
  if (/:scope/i.test(selector)) states.scope = [root.documentElement ?? root];
  if (/:checked/i.test(selector)) states.checked = require("./forms").checkedIn(root.getRootNode());
  if (/:focus/i.test(selector)) Object.assign(states, require("./user").focusStates());
  try {
    return ask(how, root, selector, states) ?? null;
  } catch (error) {
    throw error instanceof SyntaxError ? new DOMException(error.message, "SyntaxError") : error;
  }
}

class Node extends EventTarget {
  constructor() {
    super();
    throw unsupported(`Constructing a ${new.target.name} with new`);
  }

  addEventListener(type, listener, options) {
    super.addEventListener(type, listener, options);
    if (listener) require("./window").expect(this, `${type}`);
  }

  dispatchEvent(event) {
    if (event?.type === "click") return require("./user").dispatchClick(this, event);
    require("./window").dispatching(event);
    return super.dispatchEvent(event);
  }

  get childNodes() {
    return childList(this, collections().NodeList, "child_nodes");
  }

  get parentElement() {
    return this.parentNode instanceof Element ? this.parentNode : null;
  }

  get ownerDocument() {
    return this.nodeType === Node.DOCUMENT_NODE ? null : require("./document").document;
  }

  get nodeValue() {
    return null;
  }

  get textContent() {
    return ask("text_in", this);
  }

  set textContent(text) {
    this.replaceChildren(...(`${text ?? ""}` ? [`${text}`] : []));
  }

  getRootNode() {
    let root = this;
    while (root.parentNode) root = root.parentNode;
    return root;
  }

  hasChildNodes() {
    return this.firstChild !== null;
  }

  cloneNode(deep) {
    return activated(ask("copy_of", this, Boolean(deep)));
  }

  replaceChild(node, old) {
    if (node !== old) this.insertBefore(node, old);
    return node === old ? old : this.removeChild(old);
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return call(this, "__repr__");
  }
}
passThrough(Node, {
  methods: "appendChild contains insertBefore removeChild",
  properties: "firstChild isConnected lastChild nextSibling parentNode previousSibling",
});
defineHandlers(Node.prototype, EVENT_TYPES);
lacking(Node.prototype, "node.", "baseURI compareDocumentPosition isEqualNode normalize");
for (const owner of [Node, Node.prototype]) {
  Object.assign(owner, { ELEMENT_NODE: 1, TEXT_NODE: 3, COMMENT_NODE: 8, DOCUMENT_NODE: 9 });
  owner.DOCUMENT_FRAGMENT_NODE = 11;
}

// For any node that can have children.
const asParent = {
  get children() {
    return childList(this, collections().HTMLCollection, "children");
  },
  get childElementCount() {
    return this.children.length;
  },
  get firstElementChild() {
    return elementFrom(this.firstChild, "nextSibling");
  },
  get lastElementChild() {
    return elementFrom(this.lastChild, "previousSibling");
  },
  append(...items) {
    this.appendChild(asOneNode(items));
  },
  prepend(...items) {
    this.insertBefore(asOneNode(items), this.firstChild);
  },
  replaceChildren(...items) {
    call(this, "replace_children", ...items.map(asNode));
  },
  querySelector(selector) {
    return search("first", this, selector);
  },
  querySelectorAll(selector) {
    return collections().fixed(collections().NodeList, search("every", this, selector));
  },
  getElementsByTagName(tag) {
    return collections().live(collections().HTMLCollection, ask("with_tags", this, `${tag}`));
  },
  getElementsByClassName(names) {
    return collections().live(collections().HTMLCollection, ask("with_classes", this, `${names}`));
  },
};

// For any node that can have a parent.
const asChild = {
  get nextElementSibling() {
    return elementFrom(this.nextSibling, "nextSibling");
  },
  get previousElementSibling() {
    return elementFrom(this.previousSibling, "previousSibling");
  },
  before(...items) {
    const parent = this.parentNode;
    const previous = firstNotAmong(items, this.previousSibling, "previousSibling");
    parent?.insertBefore(asOneNode(items), previous ? previous.nextSibling : parent.firstChild);
  },
  after(...items) {
    const next = firstNotAmong(items, this.nextSibling, "nextSibling");
    this.parentNode?.insertBefore(asOneNode(items), next);
  },
  replaceWith(...items) {
    this.after(...items);
    if (!items.includes(this)) this.remove();
  },
  remove() {
    call(this, "remove");
  },
};

// A second name for a property.
function alias(Front, name, original) {
  const write = (node, value) => Reflect.set(node, original, value);
  accessor(Front, name, (node) => node[original], write);
}

class CharacterData extends Node {
  get length() {
    return this.data.length;
  }
}
passThrough(CharacterData, { settable: "data" });
alias(CharacterData, "nodeValue", "data");
alias(CharacterData, "textContent", "data");
mixInto(CharacterData, asChild);

class Text extends CharacterData {}
mixInto(Text, { nodeName: "#text", nodeType: Node.TEXT_NODE });
lacking(Text.prototype, "text.", "appendData splitText wholeText");

class Comment extends CharacterData {}
mixInto(Comment, { nodeName: "#comment", nodeType: Node.COMMENT_NODE });

function DocumentFragment() {
  return ask("fragment");
}
Object.setPrototypeOf(DocumentFragment.prototype, Node.prototype);
mixInto(DocumentFragment, asParent, {
  nodeName: "#document-fragment",
  nodeType: Node.DOCUMENT_FRAGMENT_NODE,
  getElementById(id) {
    return [...this.getElementsByTagName("*")].find((element) => element.id === `${id}`) ?? null;
  },
});

const PLACES = {
  beforebegin: "before",
  afterbegin: "prepend",
  beforeend: "append",
  afterend: "after",
};

function methodFor(place) {
  const method = PLACES[`${place}`.toLowerCase()];
  if (method) return method;
  throw new DOMException(`'${place}' is not one of ${Object.keys(PLACES)}.`, "SyntaxError");
}

// Most HTML that a script writes is only a number or a word, which needs no parser.
const isMarkup = (html) => /[<&\r\0]/.test(html);
const parsed = (html, context) => activated(ask("fragment_of", html, context));

class Element extends Node {
  get nodeName() {
    return this.tagName;
  }

  get localName() {
    return this.tagName.toLowerCase();
  }

  getAttribute(name) {
    return call(this, "get_attribute", `${name}`) ?? null;
  }

  getAttributeNames() {
    return ask("attribute_names", this);
  }

  setAttribute(name, value) {
    call(this, "set_attribute", `${name}`, `${value}`);
    if (/^(on|src$)/i.test(name)) require("./elements").attributeChanged(this, `${name}`);
  }

  removeAttribute(name) {
    call(this, "remove_attribute", `${name}`);
    if (/^on/i.test(name)) require("./elements").attributeChanged(this, `${name}`);
  }

  toggleAttribute(name, force) {
    const isThere = this.hasAttribute(name);
    const isWanted = force === undefined ? !isThere : Boolean(force);
    if (isWanted && !isThere) this.setAttribute(name, "");
    if (isThere && !isWanted) this.removeAttribute(name);
    return isWanted;
  }

  get classList() {
    return define(this, "classList", new (require("./attributes").DOMTokenList)(this));
  }

  get dataset() {
    return define(this, "dataset", require("./attributes").datasetOf(this));
  }

  get style() {
    const style = require("./attributes").styleOf(this);
    const assign = (text) => Reflect.set(style, "cssText", text);
    Object.defineProperty(this, "style", { get: () => style, set: assign });
    return style;
  }

  set style(text) {
    this.style.cssText = text;
  }

  get textContent() {
    return get(this, "text_content");
  }

  set textContent(text) {
    set(this, "text_content", `${text ?? ""}`);
  }

  // With no layout, the text as it is shown can only be guessed from its spaces.
  get innerText() {
    return this.isConnected ? this.textContent.replace(/[ \t\n]+/g, " ").trim() : this.textContent;
  }

  set innerText(text) {
    this.textContent = text;
  }

  get innerHTML() {
    return ask("html_of", this, false);
  }

  set innerHTML(given) {
    const html = given === null ? "" : `${given}`;
    if (isMarkup(html)) this.replaceChildren(parsed(html, this));
    else this.textContent = html;
  }

  get outerHTML() {
    return ask("html_of", this, true);
  }

  set outerHTML(html) {
    if (this.parentNode) this.replaceWith(parsed(`${html}`, this.parentNode));
  }

  insertAdjacentHTML(place, html) {
    const method = methodFor(place);
    this[method](parsed(`${html}`, method.endsWith("pend") ? this : (this.parentNode ?? this)));
  }

  insertAdjacentElement(place, element) {
    this[methodFor(place)](element);
    return element;
  }

  insertAdjacentText(place, text) {
    this[methodFor(place)](`${text}`);
  }

  matches(selector) {
    return search("matches", this, selector);
  }

  closest(selector) {
    return search("closest", this, selector);
  }

  click() {
    require("./user").clickFromScript(this);
  }

  focus() {
    require("./user").focusFromScript(this, true);
  }

  blur() {
    require("./user").focusFromScript(this, false);
  }
}
passThrough(Element, { methods: "hasAttribute", properties: "tagName", settable: "id" });
mixInto(Element, asParent, asChild, { nodeType: Node.ELEMENT_NODE });

const attributeOf = (name) =>
  ({ className: "class", htmlFor: "for" })[name] ?? name.toLowerCase().replace(/^default/, "");

// A property that sets an attribute, and gives what `read(text, element)` makes of it or of null.
function reflectAs(Front, name, read, written = (value) => value) {
  const attribute = attributeOf(name);
  const write = (element, value) => element.setAttribute(attribute, written(value));
  accessor(Front, name, (element) => read(element.getAttribute(attribute), element), write);
}

// Properties that stand for attributes, as text or as flags. Each has spaces between the names.
function reflect(Front, texts, flags = "") {
  for (const name of texts.match(/\w+/g) ?? []) reflectAs(Front, name, (text) => text ?? "");
  for (const name of flags.match(/\w+/g) ?? []) {
    const write = (element, isOn) => element.toggleAttribute(attributeOf(name), Boolean(isOn));
    accessor(Front, name, (element) => element.hasAttribute(attributeOf(name)), write);
  }
}
reflect(Element, "className dir lang title", "autofocus hidden inert");
lacking(
  Element.prototype,
  "element.",
  `animate attachShadow attributes cellIndex cells checkVisibility clientHeight clientLeft
  clientTop clientWidth contentDocument contentWindow getAnimations getBoundingClientRect
  getClientRects getContext insertCell insertRow offsetHeight offsetLeft offsetParent offsetTop
  offsetWidth requestFullscreen rowIndex scroll scrollBy scrollHeight scrollIntoView scrollLeft
  scrollTo scrollTop scrollWidth setPointerCapture shadowRoot showModal showPopover tBodies`,
);

for (const Front of [Comment, Element, Text]) makeFronts(Front.name, () => Front);
makeFronts("Fragment", () => DocumentFragment);
for (const [file, kinds] of Object.entries({
  elements: "Anchor Image Media Script Template",
  forms: "Button Form Input Label Option Output Progress Select TextArea",
})) {
  for (const kind of kinds.split(" ")) {
    makeFronts(kind, () => require(`./${file}`)[`HTML${kind}Element`]);
  }
}
makeFronts("Document", () => require("./document").Document);

module.exports = {
  Comment,
  DocumentFragment,
  Element,
  HTMLElement: Element,
  Node,
  Text,
  alias,
  asParent,
  parsed,
  reflect,
  reflectAs,
};
