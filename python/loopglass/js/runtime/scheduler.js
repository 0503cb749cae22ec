// A page's `scheduler`, and `TaskController`, which changes the priority of waiting tasks.

const { checkSignal } = require("./arguments");
const { call, get, keywords, loop, named } = require("./bridge");
const { AbortController, AbortSignal, Event, defineHandlers } = require("./events");
const { checkCallback } = require("./host");
const { ambient } = require("./jobs");
const { chain, rejected } = require("./promise");

const priorities = new WeakMap(); // of each TaskSignal
const changing = new WeakSet(); // signals whose "prioritychange" is being dispatched
const requests = () => get(call(loop, "page", "scheduler"), "requests");

function checkPriority(priority) {
  if (/^(user-blocking|user-visible|background)$/.test(priority)) return `${priority}`;
  throw new TypeError(
    `'${priority}' is no priority: use user-blocking, user-visible or background`,
  );
}

class TaskSignal extends AbortSignal {
  static any = undefined; // the real one also takes a priority

  get priority() {
    return priorities.get(this);
  }
}
defineHandlers(TaskSignal.prototype, "prioritychange");

class TaskController extends AbortController {
  constructor({ priority = "user-visible" } = {}) {
    super();
    priorities.set(
      Object.setPrototypeOf(this.signal, TaskSignal.prototype),
      checkPriority(priority),
    );
  }

  setPriority(given) {
    const [{ signal }, priority] = [this, checkPriority(given)];
    const previousPriority = signal.priority;
    if (changing.has(signal)) {
      throw new DOMException("The priority is being changed already.", "NotAllowedError");
    }
    if (priority === previousPriority) return;
    priorities.set(signal, priority);
    call(requests(), "set_priority", signal, priority);
    changing.add(signal);
    signal.dispatchEvent(Object.assign(new Event("prioritychange"), { previousPriority }));
    changing.delete(signal);
  }
}

// A task with a signal. With no priority of its own, it follows that of a TaskSignal.
function postWithSignal(task, { priority, signal }, delay, isYield) {
  const follows = !priority && priorities.has(signal);
  const present = priority ?? priorities.get(signal) ?? "user-visible";
  const options = keywords({ follows, is_yield: isYield });
  return call(requests(), "abortable_task", task, present, delay, signal, options);
}

function post(callback, { priority, delay = 0, signal } = {}) {
  const state = { priority: priority === undefined ? priority : checkPriority(priority), signal };
  const task = named(checkCallback(callback), () => {
    // The task's microtasks keep the context, so a `yield` after an `await` finds the signal.
    ambient.context = signal && state;
    let result;
    try {
      result = callback();
    } finally {
      ambient.context = undefined;
    }
    if (result !== promise) return result;
    chain(promise, undefined, () => {}); // Chromium reports no rejection
    throw new TypeError("Chaining cycle detected for promise #<Promise>");
  });
  const ms = Math.trunc(delay);
  const delayed = ms === 0 ? [] : [keywords({ delay: ms })];
  const promise = checkSignal(signal)
    ? postWithSignal(task, state, ms, false)
    : call(loop, "post_task", task, state.priority ?? "user-visible", ...delayed);
  return promise;
}

const scheduler = {
  postTask(callback, options) {
    try {
      return post(callback, options ?? undefined);
    } catch (error) {
      return rejected(error);
    }
  },
  yield() {
    const label = "scheduler.yield";
    if (!ambient.context) return call(loop, "yield_", keywords({ label }));
    const task = named(label, () => {});
    return postWithSignal(task, ambient.context, 0, true);
  },
};

module.exports = { TaskController, TaskSignal, scheduler };
