// Code made at run time goes through the same rewrite as files do.

const { call, loader } = require("./bridge");
const { bodyOf } = require("./coroutines");
const { functionText, isObject, matchOf, setPrototypeOf } = require("./intrinsics");

const ORIGIN = /\/\*@lg\w* (\d+) (\d+) (\d+)\*\/}$/;

const rewritten = (code) => (typeof code === "string" ? call(loader, "rewrite_eval", code) : code);

// `new Function(...args)` and its relatives. `Subclass` is the class being constructed, if any.
function compile(keywords, args, Subclass) {
  const texts = args.map((text) => `${text}`);
  const body = texts.pop() ?? "";
  const made = $lg.evaluate(
    rewritten(`(${keywords} anonymous(${texts.join(",")}\n) {\n${body}\n})`),
  );
  const prototype = Subclass?.prototype;
  return isObject(prototype) ? setPrototypeOf(made, prototype) : made;
}

// What `toString` gives: the function as it was written.
function textOf(fn) {
  const text = functionText(bodyOf(fn) ?? fn);
  const origin = matchOf(ORIGIN, text);
  return origin ? call(loader, "original_text", origin[1] | 0, origin[2] | 0, origin[3] | 0) : text;
}

module.exports = { compile, rewritten, textOf };
