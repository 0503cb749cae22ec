// Inline handlers, and the elements that load or hold something. forms.js has the controls.

const { get, named } = require("./bridge");
const { Element, alias, reflect, reflectAs } = require("./dom");
const { Event } = require("./events");
const { settings } = require("./host");
const { accessor } = require("./members");
const { ask, lacking, note } = require("./page");

const loading = () => require("./loading");

// ---- Inline handlers ----

// It is compiled at its first event, and sees the members of its element, form and document.
function inlineHandler(element, name, code, line) {
  let compiled;
  const compile = () => {
    const scopes = "with ($lg.scopes[0]) with ($lg.scopes[1]) with ($lg.scopes[2])";
    const wasMarking = $lgMarking;
    const form = element.localName === "form" ? element : element.form;
    $lg.scopes = [element.ownerDocument, form ? require("./forms").scopeOf(form) : {}, element];
    $lgMarking = false;
    try {
      const text = `${scopes} (function ${name}(event) {${code}\n})`;
      return loading().compile(text, "eval", line, `${name} attribute`).body;
    } finally {
      $lgMarking = wasMarking;
    }
  };
  const place = { name, fileName: line ? settings.filename : undefined, lineNumber: line };
  return named(place, function (event) {
    compiled ??= compile();
    return compiled.call(this, event);
  });
}

function setInlineHandler(element, name, line = 0) {
  if (!(name in element)) return;
  const code = element.getAttribute(name);
  element[name] = code === null ? null : inlineHandler(element, name, code, line);
}

// These properties of the body are the window's.
const body = get(require("./document").document, "body");
for (const type of "beforeunload blur error focus load message resize scroll unload".split(" ")) {
  Object.defineProperty(body, `on${type}`, {
    get: () => globalThis[`on${type}`],
    set: (handler) => Reflect.set(globalThis, `on${type}`, handler),
  });
}

function attributeChanged(element, name) {
  if (name.toLowerCase() !== "src") setInlineHandler(element, name.toLowerCase());
  else if (element instanceof HTMLImageElement) loadImage(element);
  else if (element instanceof HTMLScriptElement) loading().startInserted(element);
}

// For an element that was parsed or copied. `lines` has its inline handlers.
function activate(element, lines) {
  for (const [name, line] of Object.entries(lines)) setInlineHandler(element, name, line);
  if (element instanceof HTMLImageElement && element.hasAttribute("src")) loadImage(element);
  if (/^(base|embed|iframe|object)$/.test(element.localName)) {
    note(`<${element.localName}> is not supported by loopglass, so the page runs without it.`);
  }
}

const absolute = (url) => (url ? (require("./url").URL.parse(url, settings.url)?.href ?? url) : "");

// ---- Images ----

const requests = new WeakMap(); // each image's latest

function loadImage(image) {
  const request = { size: null, isDone: false };
  requests.set(image, request);
  Object.assign(request, Promise.withResolvers());
  loading().delayingLoad(fetchImage(image, request));
}

function* fetchImage(image, request) {
  const url = image.getAttribute("src");
  const bytes = yield loading().download(url);
  request.size = bytes && ask("image_size", bytes);
  request.isDone = true;
  if (bytes && !request.size) note(`${url} is no image, so its element got an error event.`);
  if (requests.get(image) === request) yield [image, new Event(request.size ? "load" : "error")];
  request.resolve();
}

class HTMLImageElement extends Element {
  get complete() {
    return requests.get(this)?.isDone ?? true;
  }

  decode() {
    const request = requests.get(this);
    const check = () => {
      if (request?.size && requests.get(this) === request) return;
      throw new DOMException("The source image cannot be decoded.", "EncodingError");
    };
    return Promise.resolve(request?.promise).then(named("decode", check));
  }
}
for (const [index, name] of ["Width", "Height"].entries()) {
  const natural = (image) => requests.get(image)?.size?.[index] ?? 0;
  const shown = (text, image) => Number.parseInt(text ?? natural(image), 10) || 0;
  accessor(HTMLImageElement, `natural${name}`, natural);
  reflectAs(HTMLImageElement, name.toLowerCase(), shown, (pixels) => pixels >>> 0);
}
reflect(HTMLImageElement, "alt crossOrigin decoding loading");
reflectAs(HTMLImageElement, "src", absolute);
lacking(HTMLImageElement.prototype, "image.", "currentSrc sizes srcset");

function Image(width, height) {
  const image = ask("element", "img", false);
  if (width !== undefined) image.width = width;
  if (height !== undefined) image.height = height;
  return image;
}
Image.prototype = HTMLImageElement.prototype;

// ---- Others ----

const inOrder = new WeakSet(); // scripts whose `async` was switched off

class HTMLScriptElement extends Element {
  get textContent() {
    return super.textContent;
  }

  set textContent(text) {
    super.textContent = text;
    loading().startInserted(this);
  }

  get async() {
    return this.hasAttribute("async") || !inOrder.has(this);
  }

  set async(isOn) {
    inOrder.add(this);
    this.toggleAttribute("async", Boolean(isOn));
  }
}
alias(HTMLScriptElement, "text", "textContent");
reflect(HTMLScriptElement, "crossOrigin integrity type", "defer noModule");
reflectAs(HTMLScriptElement, "src", absolute);

class HTMLTemplateElement extends Element {
  get content() {
    return get(this, "content");
  }

  get innerHTML() {
    return super.innerHTML;
  }

  set innerHTML(html) {
    this.content.replaceChildren(ask("fragment_of", `${html}`, this)[0]);
  }
}

class HTMLAnchorElement extends Element {}
reflect(HTMLAnchorElement, "download name rel target");
reflectAs(HTMLAnchorElement, "href", absolute);
lacking(HTMLAnchorElement.prototype, "link.", "hash host hostname origin pathname protocol search");

class HTMLMediaElement extends Element {}
reflectAs(HTMLMediaElement, "src", absolute);
lacking(HTMLMediaElement.prototype, "media.", "currentTime duration load pause paused play volume");

module.exports = {
  HTMLAnchorElement,
  HTMLImageElement,
  HTMLMediaElement,
  HTMLScriptElement,
  HTMLTemplateElement,
  Image,
  activate,
  attributeChanged,
  inOrder,
};
