// The page's side of the Web Worker in which programs run.

// Starting Python takes seconds, so a run that is no longer wanted gets this long to end by itself.
const GRACE_MS = 500;

export class Runner {
  #worker = null;
  #isReady = false;
  #pending = null;
  #sent = null;
  #graceTimer = 0;
  #onProgress;
  #onReady;
  firstReady = new Promise((resolve) => {
    this.#onReady = resolve;
  });

  /** onProgress gets the share of the download that has come, and null once Python is up. */
  constructor(onProgress) {
    this.#onProgress = onProgress;
    this.#start();
  }

  get isReady() {
    return this.#isReady;
  }

  /** Resolves to the worker's answer, or to null if stop() or a later request came first. */
  ask(request) {
    this.stop();
    if (!this.#worker) this.#start();
    return new Promise((resolve) => {
      this.#pending = { request, resolve };
      this.#send();
    });
  }

  /** A busy worker hears no message, so it is replaced. One that is still loading is kept. */
  stop() {
    this.#settle(null);
    if (this.#sent) this.#graceTimer ||= setTimeout(() => this.#start(), GRACE_MS);
  }

  #send() {
    if (!this.#pending || !this.#isReady || this.#sent) return;
    this.#sent = this.#pending;
    this.#worker.postMessage(this.#sent.request);
  }

  #forgetSent() {
    clearTimeout(this.#graceTimer);
    this.#graceTimer = 0;
    this.#sent = null;
  }

  #settle(answer) {
    this.#pending?.resolve(answer);
    this.#pending = null;
  }

  #end() {
    if (this.#worker) this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker?.terminate();
    this.#worker = null;
    this.#isReady = false;
    this.#forgetSent();
  }

  #start() {
    this.#end();
    this.#worker = new Worker("worker.js");
    this.#worker.onmessage = ({ data }) => this.#hear(data);
    this.#worker.onerror = ({ message = "worker.js didn't load" }) =>
      this.#hear({ broken: `The playground can't start: ${message}` });
  }

  #hear({ loaded, ready, answer, broken }) {
    const isUnwanted = this.#sent && this.#sent !== this.#pending;
    if (answer) {
      if (!isUnwanted) this.#settle(answer);
      this.#forgetSent();
      this.#send();
    } else if (broken && isUnwanted) {
      this.#start();
    } else if (broken) {
      this.#end();
      this.#settle({ error: broken });
    } else if (ready) {
      this.#isReady = true;
      this.#onReady();
      this.#onProgress(null);
      this.#send();
    } else {
      this.#onProgress(loaded);
    }
  }
}
