// `XMLHttpRequest`, on top of `fetch`.

const { named } = require("./bridge");
const { AbortController, Event, EventTarget, defineHandlers } = require("./events");
const { fetch } = require("./fetch");
const { unsupported } = require("./host");
const { awaitValue } = require("./promise");
const { timers } = require("./timers");

const STATES = { UNSENT: 0, OPENED: 1, HEADERS_RECEIVED: 2, LOADING: 3, DONE: 4 };

class XMLHttpRequest extends EventTarget {
  readyState = STATES.UNSENT;
  response = "";
  responseText = "";
  responseType = "";
  status = 0;
  statusText = "";
  timeout = 0;
  #request;
  #headers;
  #controller = null; // while a request is under way
  #timer;

  open(method, url, isAsync = true) {
    if (!isAsync) throw unsupported("A synchronous XMLHttpRequest");
    this.#stop();
    this.#request = { url, method, headers: [] };
    this.#enter(STATES.OPENED);
  }

  setRequestHeader(name, value) {
    this.#request.headers.push([name, value]);
  }

  getResponseHeader(name) {
    return this.#headers?.get(name) ?? null;
  }

  send(body) {
    if (this.readyState !== STATES.OPENED || this.#controller) {
      throw new DOMException("The object's state must be OPENED.", "InvalidStateError");
    }
    if (!/^(|text|json)$/.test(this.responseType)) {
      throw unsupported(`The responseType '${this.responseType}'`);
    }
    this.#controller = new AbortController();
    const expire = named("XMLHttpRequest timeout", () => this.#end("timeout"));
    if (this.timeout) this.#timer = timers.setTimeout(expire, this.timeout);
    const { url, ...options } = this.#request;
    const response = fetch(url, { ...options, body, signal: this.#controller.signal });
    this.#after(response, "XMLHttpRequest head", (head) => this.#receiveHead(head));
    this.dispatchEvent(new Event("loadstart"));
  }

  abort() {
    if (this.#controller) this.#end("abort");
    this.readyState = STATES.UNSENT;
  }

  #after(promise, name, next) {
    const controller = this.#controller;
    const unlessStopped = (action) => (value) => {
      if (this.#controller === controller) action(value);
    };
    const fail = () => this.#end("error");
    awaitValue(promise, unlessStopped(next), unlessStopped(fail), name);
  }

  #receiveHead(response) {
    Object.assign(this, { status: response.status, statusText: response.statusText });
    this.#headers = response.headers;
    this.#after(response.text(), "XMLHttpRequest body", (text) => this.#receiveBody(text));
    this.#enter(STATES.HEADERS_RECEIVED);
  }

  #receiveBody(text) {
    this.responseText = text;
    try {
      this.response = this.responseType === "json" ? JSON.parse(text) : text;
    } catch {
      this.response = null;
    }
    if (text) this.#enter(STATES.LOADING);
    if (this.#controller) this.#end("load");
  }

  #stop() {
    timers.clearTimeout(this.#timer);
    this.#controller?.abort();
    this.#controller = null;
  }

  #end(outcome) {
    this.#stop();
    if (outcome !== "load") this.status = 0;
    this.#enter(STATES.DONE);
    this.dispatchEvent(new Event(outcome));
    this.dispatchEvent(new Event("loadend"));
  }

  #enter(state) {
    this.readyState = state;
    this.dispatchEvent(new Event("readystatechange"));
  }
}
Object.assign(XMLHttpRequest, STATES);
Object.assign(XMLHttpRequest.prototype, STATES);
defineHandlers(
  XMLHttpRequest.prototype,
  "abort error load loadend loadstart readystatechange timeout",
);

module.exports = { XMLHttpRequest };
