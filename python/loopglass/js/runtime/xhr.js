// `XMLHttpRequest`, on top of `fetch`.

const { Blob } = require("./blob");
const { named } = require("./bridge");
const { AbortController, Event, EventTarget, defineHandlers } = require("./events");
const { fetch } = require("./fetch");
const { unsupported } = require("./host");
const { lacking, perform } = require("./page");
const { awaitValue } = require("./promise");
const { TextDecoder } = require("./text");
const { timers } = require("./timers");
const { ProgressEvent } = require("./ui-events");

const STATES = { UNSENT: 0, OPENED: 1, HEADERS_RECEIVED: 2, LOADING: 3, DONE: 4 };

class XMLHttpRequest extends EventTarget {
  readyState = STATES.UNSENT;
  responseType = "";
  timeout = 0;
  withCredentials = false; // no request has cookies, so it changes nothing
  #request;
  #headers;
  #controller = null; // while a request is under way
  #timer;
  #loaded;

  constructor() {
    super();
    this.#forgetResponse();
  }

  open(method, url, ...rest) {
    if (rest.length && !rest[0]) throw unsupported("A synchronous XMLHttpRequest");
    if (rest[1] != null) throw unsupported("The user and password of XMLHttpRequest's open");
    this.#stop();
    this.#forgetResponse();
    this.#request = { url, method, headers: [] };
    if (this.readyState !== STATES.OPENED) this.dispatchEvent(this.#enter(STATES.OPENED));
  }

  setRequestHeader(name, value) {
    this.#checkUnsent();
    this.#request.headers.push([name, value]);
  }

  getResponseHeader(name) {
    return this.#headers?.get(name) ?? null;
  }

  getAllResponseHeaders() {
    return Array.from(this.#headers ?? [], ([name, value]) => `${name}: ${value}\r\n`).join("");
  }

  send(given) {
    this.#checkUnsent();
    if (!/^(|text|json|arraybuffer|blob)$/.test(this.responseType)) {
      throw unsupported(`The responseType '${this.responseType}'`);
    }
    const { url, ...options } = this.#request;
    const body = /^(get|head)$/i.test(options.method) ? null : given;
    this.#controller = new AbortController();
    const expire = named("XMLHttpRequest timeout", () => this.#report(this.#ending("timeout")));
    if (this.timeout) this.#timer = timers.setTimeout(expire, this.timeout);
    const response = fetch(url, { ...options, body, signal: this.#controller.signal });
    this.#after(response, "XMLHttpRequest head", (head) => this.#receiveHead(head));
    this.dispatchEvent(this.#progress("loadstart"));
  }

  abort() {
    if (this.#controller) for (const event of this.#ending("abort")) this.dispatchEvent(event);
    if (this.readyState !== STATES.DONE) return;
    this.readyState = STATES.UNSENT;
    this.#forgetResponse();
  }

  #checkUnsent() {
    if (this.readyState === STATES.OPENED && !this.#controller) return;
    throw new DOMException("The object's state must be OPENED.", "InvalidStateError");
  }

  #forgetResponse() {
    Object.assign(this, {
      response: "",
      responseText: "",
      responseURL: "",
      status: 0,
      statusText: "",
    });
    this.#headers = null;
    this.#loaded = 0;
  }

  // Fires each event as the browser does, and goes on only when its listeners have run.
  #report(events) {
    perform(events.map((event) => [this, event]));
  }

  // `next` gives the events that follow from the promise's value.
  #after(promise, name, next) {
    const controller = this.#controller;
    const unlessStopped = (action) => (value) => {
      if (this.#controller === controller) this.#report(action(value));
    };
    const fail = () => this.#ending("error");
    awaitValue(promise, unlessStopped(next), unlessStopped(fail), name);
  }

  *#receiveHead(response) {
    const controller = this.#controller;
    Object.assign(this, { status: response.status, statusText: response.statusText });
    this.responseURL = response.url;
    this.#headers = response.headers;
    yield this.#enter(STATES.HEADERS_RECEIVED);
    if (this.#controller !== controller) return;
    this.#after(response.bytes(), "XMLHttpRequest body", (bytes) => this.#receiveBody(bytes));
  }

  *#receiveBody(bytes) {
    const controller = this.#controller;
    const text = new TextDecoder().decode(bytes);
    this.#loaded = bytes.length;
    this.responseText = text;
    try {
      this.response = this.responseType === "json" ? JSON.parse(text) : text;
    } catch {
      this.response = null;
    }
    if (this.responseType === "arraybuffer") this.response = bytes.buffer;
    const type = this.getResponseHeader("content-type") ?? "";
    if (this.responseType === "blob") this.response = new Blob([bytes], { type });
    if (bytes.length) yield this.#enter(STATES.LOADING);
    if (bytes.length && this.#controller === controller) yield this.#progress("progress");
    if (this.#controller === controller) yield* this.#ending("load");
  }

  #stop() {
    timers.clearTimeout(this.#timer);
    this.#controller?.abort();
    this.#controller = null;
  }

  *#ending(outcome) {
    this.#stop();
    if (outcome !== "load") this.#forgetResponse();
    yield this.#enter(STATES.DONE);
    yield this.#progress(outcome);
    yield this.#progress("loadend");
  }

  #enter(state) {
    this.readyState = state;
    return new Event("readystatechange");
  }

  #progress(type) {
    const total = Number(this.getResponseHeader("content-length"));
    return new ProgressEvent(type, { lengthComputable: total > 0, loaded: this.#loaded, total });
  }
}
Object.assign(XMLHttpRequest, STATES);
Object.assign(XMLHttpRequest.prototype, STATES);
defineHandlers(
  XMLHttpRequest.prototype,
  "abort error load loadend loadstart progress readystatechange timeout",
);
lacking(XMLHttpRequest.prototype, "request.", "overrideMimeType responseXML upload");

module.exports = { XMLHttpRequest };
