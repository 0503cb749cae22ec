// Runs many programs on one page, each as a task of its own on a fresh body.
// The wrappers below only count outstanding work, to tell when a program has ended.
(() => {
  const real = {
    postTask: scheduler.postTask.bind(scheduler),
    listen: EventTarget.prototype.addEventListener,
  };
  const pause = (delay) => real.postTask(() => {}, { priority: "background", delay });
  let run;

  function countUntilCalled(start, stop, repeats) {
    const [begin, end] = [window[start], window[stop]];
    const family = stop.startsWith("clear") ? "timer" : start;
    window[start] = (callback, ...rest) => {
      const { pending } = run;
      const id = begin(
        (...values) => {
          if (!repeats) pending.delete(family + id);
          return callback(...values);
        },
        ...rest,
      );
      pending.set(family + id, () => end(id));
      return id;
    };
    window[stop] = (id) => {
      run.pending.delete(family + id);
      end(id);
    };
  }
  countUntilCalled("setTimeout", "clearTimeout", false);
  countUntilCalled("setInterval", "clearInterval", true);
  countUntilCalled("requestAnimationFrame", "cancelAnimationFrame", false);
  countUntilCalled("requestIdleCallback", "cancelIdleCallback", false);

  scheduler.postTask = (callback, options) => {
    const { pending } = run;
    const key = {};
    if (!options?.signal?.aborted) pending.set(key, () => {});
    options?.signal?.addEventListener("abort", () => pending.delete(key));
    return real.postTask(() => {
      pending.delete(key);
      return callback();
    }, options);
  };

  EventTarget.prototype.addEventListener = function (...listener) {
    const target = this ?? window;
    if ([window, document, document.documentElement].includes(target)) {
      run.cleanups.push(() => target.removeEventListener(...listener));
    }
    return real.listen.apply(target, listener);
  };

  for (const [name, release] of [
    ["MutationObserver", (observer) => observer.disconnect()],
    ["MessageChannel", ({ port1, port2 }) => [port1.close(), port2.close()]],
  ]) {
    const Real = window[name];
    window[name] = class extends Real {
      constructor(...values) {
        super(...values);
        run.cleanups.push(() => release(this));
      }
    };
  }

  console.log = (...values) => void run.output.push(values.join(" "));
  window.block = (ms) => {
    for (const end = performance.now() + ms; performance.now() < end; );
  };
  window.user = { click: (element, at) => void run.clicks.push({ element, at }) };
  for (const type of ["error", "unhandledrejection"]) {
    real.listen.call(window, type, (event) => event.preventDefault());
  }
  real.listen.call(
    window,
    "click",
    (event) => event.isTrusted && run.pending.delete("click"),
    true,
  );

  // A style sheet makes the target fill the page, so observers see no mutation.
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [sheet];
  function aimAt(element) {
    let path = "";
    for (let node = element; node.parentElement; node = node.parentElement) {
      path = `>:nth-child(${[...node.parentElement.children].indexOf(node) + 1})${path}`;
    }
    sheet.replaceSync(`*{pointer-events:none} :root${path}{all:initial;position:fixed;inset:0}`);
  }

  function start(source) {
    document.body = document.createElement("body");
    run = { output: [], pending: new Map(), cleanups: [], clicks: [] };
    const script = new Function(source);
    // A message task has no timer nesting and no priority for the program to inherit.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      run.startedAt = performance.now();
      script();
    };
    port2.postMessage(null);
  }

  async function settle({ quietMs, limitMs }) {
    for (const end = performance.now() + limitMs; performance.now() < end; ) {
      const printed = run.output.length;
      await pause(run.pending.size ? 2 : quietMs);
      if (run.clicks[0]?.at !== undefined) return;
      if (!run.pending.size && printed === run.output.length) return;
    }
    run.output.push("[did not end]");
    run.clicks = [];
  }

  // Yields whenever the driver must click, and returns every program's output.
  window.runPrograms = async function* (sources, options) {
    const outputs = [];
    for (const source of sources) {
      start(source);
      await settle(options);
      while (run.clicks.length) {
        const { element, at = 0 } = run.clicks.shift();
        aimAt(element);
        run.pending.set("click", () => {});
        yield performance.timeOrigin + run.startedAt + at;
        await settle(options);
      }
      for (const undo of [...run.pending.values(), ...run.cleanups]) undo();
      outputs.push(run.output);
    }
    return outputs;
  };
})();
