// Drives the generators into which async functions are rewritten.
// Such a generator yields `[value, line]` for `await value`.

const { fileAt } = require("./places");
const { awaitValue, capability } = require("./promise");

// Runs a body up to its next `await`, which arranges the step after that.
class Coroutine {
  constructor({ name, fileName, lineNumber }) {
    this.name = name || "(anonymous)";
    this.file = fileAt(fileName, lineNumber);
    this.line = lineNumber;
    this.fulfilled = (value) => this.resume("next", value);
    this.rejected = (reason) => this.resume("throw", reason);
  }

  resume(method, input) {
    let step;
    try {
      if ($lgMarking && this.file) $lg.enter(this.name, this.file, this.line);
      try {
        step = this.body[method](input);
      } finally {
        if ($lgMarking && this.file) $lg.leave();
      }
    } catch (error) {
      this.fail(error);
      return;
    }
    if (step.done) {
      this.finish(step.value);
    } else {
      this.line = step.value[1];
      this.suspend(step.value);
    }
  }

  suspend(step) {
    awaitValue(step[0], this.fulfilled, this.rejected, this.name, this.file, this.line);
  }
}

function runAsync(body, self, args) {
  const coroutine = new Coroutine(body);
  const { promise, resolve, reject } = capability();
  coroutine.finish = resolve;
  coroutine.fail = reject;
  try {
    coroutine.body = Reflect.apply(body, self, args ?? []);
  } catch (error) {
    reject(error);
    return promise;
  }
  coroutine.resume("next");
  return promise;
}

// A prototype through which a generator reaches the `super` of the method that it replaces.
function home(read, assign) {
  return new Proxy(
    {},
    { get: (_, key) => read(key), set: (_, key, value) => [assign(key, value)] },
  );
}

module.exports = { Coroutine, home, runAsync };
