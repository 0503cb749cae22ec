// The page's side of the Web Worker in which programs run.

export class Runner {
  #worker = null;
  #isReady = false;
  #pending = null;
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
      if (this.#isReady) this.#worker.postMessage(request);
    });
  }

  /** A busy worker hears no message, so it is replaced. One that is still loading is kept. */
  stop() {
    if (!this.#pending) return;
    this.#settle(null);
    if (this.#isReady) this.#start();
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
  }

  #start() {
    this.#end();
    this.#worker = new Worker("worker.js");
    this.#worker.onmessage = ({ data }) => this.#hear(data);
    this.#worker.onerror = ({ message = "worker.js didn't load" }) =>
      this.#hear({ broken: `The playground can't start: ${message}` });
  }

  #hear({ loaded, ready, answer, broken }) {
    if (answer) {
      this.#settle(answer);
    } else if (broken) {
      this.#end();
      this.#settle({ error: broken });
    } else if (ready) {
      this.#isReady = true;
      this.#onReady();
      this.#onProgress(null);
      if (this.#pending) this.#worker.postMessage(this.#pending.request);
    } else {
      this.#onProgress(loaded);
    }
  }
}
