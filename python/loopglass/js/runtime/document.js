// `document`, and the globals that stand for elements by their ids.

const { call, get, loop, set } = require("./bridge");
const { Node, asParent } = require("./dom");
const { passThrough } = require("./fronts");
const { define, settings } = require("./host");
const { accessor, mixInto } = require("./members");
const { ask, lacking, page } = require("./page");

const HTML = "http://www.w3.org/1999/xhtml";
const loading = () => require("./loading");
const ifConnected = (element) => (element.isConnected ? element : null);

class Document extends Node {
  get head() {
    return ifConnected(get(this, "head"));
  }

  get body() {
    return ifConnected(get(this, "body"));
  }

  get title() {
    const text = this.getElementsByTagName("title")[0]?.textContent ?? "";
    return text.replace(/\s+/g, " ").trim();
  }

  set title(text) {
    const title = this.getElementsByTagName("title")[0] ?? this.createElement("title");
    title.textContent = text;
    if (!title.isConnected) this.head?.append(title);
  }

  get readyState() {
    return loading().readyState();
  }

  get currentScript() {
    return loading().currentScript();
  }

  get activeElement() {
    return require("./user").focused() ?? this.body;
  }

  get location() {
    return require("./location").location;
  }

  createElement(name, options) {
    if (options) require("./arguments").refuseOptions("createElement", options, "is");
    return ask("element", `${name}`, false);
  }

  createElementNS(namespace, name) {
    return ask("element", `${name}`, namespace !== HTML);
  }

  createTextNode(text) {
    return call(this, "create_text_node", `${text}`);
  }

  createComment(text) {
    return ask("comment", `${text}`);
  }

  createDocumentFragment() {
    return ask("fragment");
  }

  importNode(node, deep) {
    return node.cloneNode(deep);
  }

  getElementById(id) {
    return call(this, "get_element_by_id", `${id}`) ?? null;
  }

  getElementsByName(name) {
    const { NodeList, live } = require("./collections");
    return live(NodeList, ask("with_name", this, `${name}`));
  }

  write(...texts) {
    loading().write(texts.join(""));
  }

  writeln(...texts) {
    this.write(...texts, "\n");
  }

  hasFocus() {
    return true;
  }
}
passThrough(Document, { properties: "documentElement" });
mixInto(Document, asParent, {
  URL: settings.url,
  baseURI: settings.url,
  defaultView: globalThis,
  hidden: false,
  nodeName: "#document",
  nodeType: Node.DOCUMENT_NODE,
  textContent: null,
  visibilityState: "visible",
});
for (const [name, tag] of Object.entries({ forms: "form", images: "img", scripts: "script" })) {
  accessor(Document, name, (root) => root.getElementsByTagName(tag));
}
lacking(
  Document.prototype,
  "document.",
  `characterSet cloneNode compatMode cookie createEvent createNodeIterator createRange
  createTreeWalker doctype elementFromPoint execCommand fonts getAnimations getSelection links open
  referrer startViewTransition styleSheets timeline`,
);

module.exports = { Document };
const document = get(loop, "document");

// They stand behind the window's own properties, so any variable of the same name hides one.
const namedElements = Object.create(Object.getPrototypeOf(globalThis));
Object.setPrototypeOf(globalThis, namedElements);

function showElement(id, count) {
  if (!count) return void delete namedElements[id];
  let element;
  Object.defineProperty(namedElements, id, {
    get() {
      if (!element || count > 1) element = document.getElementById(id);
      return element;
    },
    set: (value) => define(globalThis, id, value),
    configurable: true,
  });
}

const index = get(page, "index");
set(index, "on_id", showElement);
set(index, "on_script", (script) => loading().startInserted(script));

module.exports.document = document;
