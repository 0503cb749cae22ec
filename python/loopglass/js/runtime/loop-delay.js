// `perf_hooks.monitorEventLoopDelay`: the nanoseconds between the runs of a repeating timer.

const { checkInteger, checkType, outOfRange } = require("./arguments");
const { native } = require("./boot");
const { named } = require("./bridge");
const { withNamedGaps } = require("./host");
const { timers } = require("./timers");

const MIN_WHEN_EMPTY = 2 ** 63;
const PRECISE_BITS = 11; // Node's histogram keeps about three digits too, which bounds its size.

function rounded(ns) {
  const unit = 2 ** Math.max(0, Math.floor(Math.log2(ns)) + 1 - PRECISE_BITS);
  return Math.round(ns / unit) * unit;
}

class IntervalHistogram {
  #resolution;
  #timer = null;
  #previous = null;
  #counts = new Map(); // by delay

  constructor(resolution) {
    this.#resolution = resolution;
  }

  #sample() {
    const now = native.now();
    const delay = this.#previous === null ? 0 : rounded((now - this.#previous) * 1e6);
    if (delay) this.#counts.set(delay, (this.#counts.get(delay) ?? 0) + 1);
    this.#previous = now;
  }

  #sum(term) {
    return Array.from(this.#counts).reduce((sum, [delay, count]) => sum + term(delay) * count, 0);
  }

  enable() {
    if (this.#timer) return false;
    const sample = named("monitorEventLoopDelay", () => this.#sample());
    this.#timer = timers.setInterval(sample, this.#resolution).unref();
    return true;
  }

  disable() {
    if (!this.#timer) return false;
    timers.clearInterval(this.#timer);
    this.#timer = null;
    return true;
  }

  reset() {
    this.#counts.clear();
    this.#previous = null;
  }

  percentile(percent) {
    if (!(checkType(percent, "number", "percentile") > 0 && percent <= 100)) {
      throw outOfRange("percentile", "> 0 && <= 100", percent);
    }
    let left = Math.max(1, Math.round((percent / 100) * this.count));
    for (const delay of Array.from(this.#counts.keys()).sort((low, high) => low - high)) {
      left -= this.#counts.get(delay);
      if (left <= 0) return delay;
    }
    return 0;
  }

  get count() {
    return this.#sum(() => 1);
  }

  get exceeds() {
    return 0;
  }

  get min() {
    return Math.min(MIN_WHEN_EMPTY, ...this.#counts.keys());
  }

  get max() {
    return Math.max(0, ...this.#counts.keys());
  }

  get mean() {
    return this.#sum((delay) => delay) / this.count;
  }

  get stddev() {
    const { mean } = this;
    return Math.sqrt(this.#sum((delay) => (delay - mean) ** 2) / this.count);
  }
}
withNamedGaps("histogram", IntervalHistogram.prototype);

function monitorEventLoopDelay(options = {}) {
  const { resolution = 10 } = checkType(options, "object", "options");
  return new IntervalHistogram(checkInteger(resolution, "options.resolution", 1));
}

module.exports = { monitorEventLoopDelay };
