// Values as text, the way Node's console and util.inspect show them.

const { CONTENTS } = require("./host");
const { arrange, styled, withoutStyles } = require("./layout");

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
const defaultOptions = {
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
};
const styles = { special: "cyan", number: "yellow", bigint: "yellow", boolean: "yellow" };
Object.assign(styles, { undefined: "grey", null: "bold", string: "green", symbol: "green" });
Object.assign(styles, { date: "magenta", regexp: "red" });
const ESCAPES = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\" };
const BOXES = [Number, String, Boolean, Symbol, BigInt];

const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const isIndex = (key) => typeof key === "string" && /^(0|[1-9]\d*)$/.test(key);

function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function quote(text) {
  const free = (mark) => !text.includes(mark) && !(mark === "`" && text.includes("${"));
  const mark = ["'", '"', "`"].find(free) ?? "'";
  const escaped = text.replace(/[\p{Cc}\p{Cs}\\']/gu, (character) => {
    if (character === "'") return mark === "'" ? "\\'" : "'";
    const code = character.charCodeAt(0).toString(16);
    if (code.length > 2) return `\\u${code}`;
    return ESCAPES[character] ?? `\\x${code.toUpperCase().padStart(2, "0")}`;
  });
  return mark + escaped + mark;
}

function showPrimitive(value, separates = false) {
  if (typeof value === "string") return quote(value);
  let text = Object.is(value, -0) ? "-0" : String(value);
  if (separates && /number|bigint/.test(typeof value) && !text.includes("e")) {
    const [whole, fraction] = text.split(".");
    text = whole.replace(/\B(?=(\d{3})+$)/g, "_");
    if (fraction) text += `.${fraction.replace(/\d{3}\B/g, "$&_")}`;
  }
  return typeof value === "bigint" ? `${text}n` : text;
}

function classOf(value) {
  for (let owner = value; owner; owner = Object.getPrototypeOf(owner)) {
    const maker = Object.getOwnPropertyDescriptor(owner, "constructor")?.value;
    if (typeof maker === "function" && maker.name && attempt(() => value instanceof maker)) {
      return maker.name;
    }
  }
  const parent = Object.getPrototypeOf(value);
  return parent && `Object <${inspect(parent, { depth: -1 })}>`;
}

function describeFunction(value) {
  const name = Object.hasOwn(value, "name") && value.name;
  if (/^class\b/.test(Function.prototype.toString.call(value))) {
    const parent = Object.getPrototypeOf(value)?.name;
    return `[class ${name || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
  }
  const kind = Object.getPrototypeOf(value) ? value.constructor?.name : "Function (null prototype)";
  return `[${kind ?? "Function"}${name ? `: ${name}` : " (anonymous)"}]`;
}

function describeError(error, className) {
  let text = typeof error.stack === "string" && error.stack ? error.stack : String(error);
  // The stack was written before the program could set the error's name or message.
  const frames = /^\w*Error\b.*?((?:\n {4}at .*)?)$/s.exec(text)?.[1];
  if (frames !== undefined) text = Error.prototype.toString.call(error) + frames;
  const name = String(error.name);
  if (className && text.startsWith(name) && name.endsWith("Error")) {
    if (!text.split("\n")[0].includes(className)) {
      text = text.replace(name, className.includes(name) ? className : `${className} [${name}]`);
    }
  }
  return text.includes("\n    at ") ? text : `[${text}]`;
}

class Inspection {
  ancestors = [];
  cycles = new Map();
  indent = 0;
  latestLevel = 0;

  constructor(given) {
    const options = { ...inspect.defaultOptions, ...given };
    if (options.showProxy) require("./arguments").refuseOptions("inspect", options, "showProxy");
    for (const limit of ["depth", "maxArrayLength", "maxStringLength"]) {
      if (options[limit] === null) options[limit] = Infinity;
    }
    options.stylize = (text, kind) => (options.colors ? styled(text, styles[kind]) : text);
    this.options = options;
    this.style = options.stylize;
  }

  show(value, level) {
    const { customInspect, numericSeparator } = this.options;
    if (typeof value === "string") return this.showString(value);
    if (Object(value) !== value) {
      const kind = value === null ? "null" : typeof value;
      return this.style(showPrimitive(value, numericSeparator), kind);
    }
    const custom = customInspect && value[CUSTOM];
    if (typeof custom === "function" && value.constructor?.prototype !== value) {
      const depth = this.options.depth - level;
      const shown = custom.call(value, depth, { ...this.options, depth }, inspect);
      if (Object(shown) !== shown) return this.indented(String(shown));
      if (shown !== value) return this.show(shown, level);
    }
    if (!this.ancestors.includes(value)) return this.showObject(value, level);
    if (!this.cycles.has(value)) this.cycles.set(value, this.cycles.size + 1);
    return this.style(`[Circular *${this.cycles.get(value)}]`, "special");
  }

  showInside(value, level, indent = 2) {
    this.indent += indent;
    const text = this.show(value, level + 1);
    this.indent -= indent;
    return text;
  }

  indented(text) {
    return text.replaceAll("\n", `\n${" ".repeat(this.indent)}`);
  }

  showString(whole) {
    const { breakLength, compact, maxStringLength } = this.options;
    const text = whole.slice(0, maxStringLength);
    const hidden = whole.length - text.length;
    const long = text.length > 16 && text.length > breakLength - this.indent - 4;
    const lines = long && compact !== true ? text.split(/(?<=\n)/) : [text];
    const more = hidden ? `... ${plural(hidden, "more character")}` : "";
    return (
      this.indented(lines.map((line) => this.style(quote(line), "string")).join(" +\n  ")) + more
    );
  }

  showObject(value, level) {
    const { breakLength, compact, depth, maxArrayLength, showHidden, sorted } = this.options;
    const className = classOf(value);
    const tag = value[Symbol.toStringTag];
    const ownTag = Object.prototype.propertyIsEnumerable.call(value, Symbol.toStringTag);
    const title = (fallback, size = "") =>
      (className ? className + size : `[${fallback}${size}: null prototype]`) +
      (typeof tag === "string" && tag && !ownTag && !(className ?? fallback).includes(tag)
        ? ` [${tag}]`
        : "");
    const shape = this.shapeOf(value, className, title);
    const { base = "", head = "", brackets = "{}", entries, hides = () => false } = shape;
    const keys = Reflect.ownKeys(value).filter(
      (key) =>
        !hides(key) && (showHidden || Object.prototype.propertyIsEnumerable.call(value, key)),
    );
    keys.push(...(shape.extraKeys ?? []).filter((key) => !keys.includes(key)));
    const opening = (head && `${head} `) + brackets[0];
    if (!keys.length && !entries)
      return base ? this.style(base, shape.style) : opening + brackets[1];
    if (level > depth) {
      if (shape.style === "regexp") return this.style(base, shape.style);
      const name = title(Array.isArray(value) ? "Array" : "Object");
      return this.style(className ? `[${name}]` : name, "special");
    }
    this.ancestors.push(value);
    this.latestLevel = level;
    const items = entries ? entries((inner) => this.showInside(inner, level), level) : [];
    const isList = brackets === "[]";
    const unsorted = isList ? items.length : 0;
    for (const key of keys) items.push(this.showProperty(value, key, level));
    this.ancestors.pop();
    const order = typeof sorted === "function" ? sorted : undefined;
    const mark =
      this.cycles.has(value) && this.style(`<ref *${this.cycles.get(value)}>`, "special");
    const marksOpening = mark && compact === true;
    return arrange(
      sorted ? items.slice(0, unsorted).concat(items.slice(unsorted).sort(order)) : items,
      {
        base: [!marksOpening && mark, base].filter(Boolean).join(" "),
        opening: marksOpening ? `${mark} ${opening}` : opening,
        closing: brackets[1],
        list: isList ? value : null,
        indent: this.indent,
        breakLength,
        compact,
        levelsBelow: this.latestLevel - level,
        truncated: isList && items.length > maxArrayLength,
      },
    );
  }

  // What goes before the brackets, and which entries go inside besides the properties.
  shapeOf(value, className, title) {
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (typeof value === "function") return { base: describeFunction(value), style: "special" };
    if (
      Array.isArray(value) ||
      kind === "Arguments" ||
      (ArrayBuffer.isView(value) && "at" in value)
    ) {
      const head = kind === "Arguments" ? "[Arguments]" : title("Array", `(${value.length})`);
      return {
        head: head === `Array(${value.length})` ? "" : head,
        brackets: "[]",
        hides: isIndex,
        entries: value.length ? (_, level) => this.elements(value, level) : null,
      };
    }
    if ((value instanceof Map || value instanceof Set) && attempt(() => value.size) >= 0) {
      return {
        head: title(kind, `(${value.size})`),
        entries: value.size ? (show) => this.members(value, show) : null,
      };
    }
    if (value instanceof Error) return this.shapeOfError(value, className);
    if (kind === "RegExp" || kind === "Date") {
      const text = kind === "Date" ? attempt(() => value.toISOString()) : String(value);
      const prefix = className === kind ? "" : `${title(kind)} `;
      return { base: prefix + (text ?? "Invalid Date"), style: kind.toLowerCase() };
    }
    if (kind === "DataView")
      return { head: title(kind), extraKeys: ["byteLength", "byteOffset", "buffer"] };
    const box = BOXES.find((type) => value instanceof type);
    const primitive = box && attempt(() => box.prototype.valueOf.call(value));
    if (primitive !== undefined) {
      const base = `[${box.name}: ${inspect(primitive, { ...this.options, colors: false })}]`;
      return { base, hides: isIndex, style: typeof primitive };
    }
    const head = title(kind === "Module" ? kind : "Object");
    return { head: head === "Object" ? "" : head, entries: this.hiddenEntries(value, kind) };
  }

  shapeOfError(error, className) {
    const text = describeError(error, className);
    return {
      base: this.indented(text),
      hides: (key) => ["name", "message", "stack"].includes(key) && text.includes(error[key]),
      extraKeys: ["cause", "errors"].filter((key) => Object.hasOwn(error, key)),
    };
  }

  elements(list, level) {
    const items = [];
    let present = null;
    let index = 0;
    while (index < list.length && items.length < this.options.maxArrayLength) {
      if (Object.hasOwn(list, index)) {
        items.push(this.showSlot(list, index++, level));
        continue;
      }
      present ??= Object.keys(list).filter(isIndex).map(Number);
      const next = present.find((other) => other > index) ?? list.length;
      items.push(this.style(`<${plural(next - index, "empty item")}>`, "undefined"));
      index = next;
    }
    if (index < list.length) items.push(`... ${plural(list.length - index, "more item")}`);
    return items;
  }

  members(collection, show) {
    const items = [];
    for (const [key, value] of collection.entries()) {
      if (items.length >= this.options.maxArrayLength) {
        return [...items, `... ${plural(collection.size - items.length, "more item")}`];
      }
      items.push(collection instanceof Map ? `${show(key)} => ${show(value)}` : show(key));
    }
    return items;
  }

  showSlot(owner, key, level, indent = 2) {
    const { get, set } = Object.getOwnPropertyDescriptor(owner, key) ?? {};
    if ((!get && !set) || owner[Symbol.toStringTag] === "Module") {
      return this.showInside(owner[key], level, indent);
    }
    const label = [get && "Getter", set && "Setter"].filter(Boolean).join("/");
    const special = (text) => this.style(text, "special");
    if (!get || ![true, set ? "set" : "get"].includes(this.options.getters))
      return special(`[${label}]`);
    const value = owner[key];
    const shown = this.showInside(value, level - 1);
    if (typeof value === "object" && value) return `${special(`[${label}]`)} ${shown}`;
    return `${special(`[${label}:`)} ${shown}${special("]")}`;
  }

  showProperty(owner, key, level) {
    const { breakLength, compact } = this.options;
    let name = typeof key === "symbol" ? this.style(String(key), "symbol") : key;
    if (key === "__proto__") name = "['__proto__']";
    else if (!Object.hasOwn(owner, key)) name = this.style(`[${key}]`, "string");
    else if (name === key && !/^[a-zA-Z_]\w*$/.test(key)) name = this.style(quote(key), "string");
    if (Object.getOwnPropertyDescriptor(owner, key)?.enumerable === false) name = `[${name}]`;
    const isTight = compact === true && !Array.isArray(owner) && !ArrayBuffer.isView(owner);
    const text = this.showSlot(owner, key, level, isTight ? 3 : 2);
    const breaks = isTight && withoutStyles(text).length > breakLength;
    return `${name}:${breaks ? this.indented("\n   ") : " "}${text}`;
  }

  hiddenEntries(value, kind) {
    const special = (text) => this.style(text, "special");
    if (/^(WeakMap|WeakSet|(Map|Set) Iterator)$/.test(kind))
      return () => [special("<items unknown>")];
    if (kind === "WeakRef") return (show) => [show(value.deref())];
    if (kind === "ArrayBuffer" || kind === "SharedArrayBuffer") {
      const bytes = showBytes(new Uint8Array(value), this.options.maxArrayLength);
      const contents = `${special("[Uint8Contents]")}: <${bytes}>`;
      return (show) => [
        contents,
        `${this.style("[byteLength]", "string")}: ${show(value.byteLength)}`,
      ];
    }
    return value[CONTENTS]?.bind(value);
  }
}

function showBytes(bytes, limit) {
  const pairs = bytes.subarray(0, limit).toHex().match(/../g) ?? [];
  const more = bytes.length > limit ? ` ... ${plural(bytes.length - limit, "more byte")}` : "";
  return pairs.join(" ") + more;
}

function inspect(value, options = {}, depth = 2, colors = false) {
  const given = Object(options) === options ? options : { showHidden: !!options, depth, colors };
  return new Inspection(given).show(value, 0);
}
Object.assign(inspect, { custom: CUSTOM, defaultOptions, styles });

// Whether the program, and not the language or Node, has said how this turns into a string.
function hasOwnText(value) {
  if (ArrayBuffer.isView(value) && "length" in value) return true; // Node counts these too
  return [value[Symbol.toPrimitive], value.toString].some(
    (method) => typeof method === "function" && !/\[native code\]/.test(method),
  );
}

function asText(value, options) {
  if (/number|bigint/.test(typeof value)) return showPrimitive(value, options.numericSeparator);
  if (typeof value !== "object" || value === null || hasOwnText(value)) return String(value);
  return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
}

function asJson(value) {
  try {
    return String(JSON.stringify(value));
  } catch (error) {
    if (error instanceof TypeError && /circular/.test(error.message)) return "[Circular]";
    throw error;
  }
}

const asNumber = (convert, keepsBigInt) => (value, options) => {
  if (typeof value === "symbol") return "NaN";
  const number = typeof value === "bigint" && keepsBigInt ? value : convert(value);
  return showPrimitive(number, options.numericSeparator);
};

const CONVERSIONS = {
  s: asText,
  d: asNumber(Number, true),
  i: asNumber(Number.parseInt, true),
  f: asNumber(Number.parseFloat, false),
  j: asJson,
  o: (value, options) => inspect(value, { ...options, depth: 4, showHidden: true }),
  O: inspect,
  c: () => "",
};

function formatWithOptions(options, ...values) {
  if (typeof values[0] === "string" && values.length > 1) {
    values[0] = values[0].replace(/%([sdifjoOc%])/g, (whole, letter) => {
      if (letter === "%") return "%";
      return values.length > 1 ? CONVERSIONS[letter](values.splice(1, 1)[0], options) : whole;
    });
  }
  return values.map((one) => (typeof one === "string" ? one : inspect(one, options))).join(" ");
}

const format = (...values) => formatWithOptions({}, ...values);

module.exports = { format, formatWithOptions, inspect, showBytes };
