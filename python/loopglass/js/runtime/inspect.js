// Values as text, the way Node's console and util.inspect show them.

const { arrange, BREAK_LENGTH } = require("./layout");

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
// For objects that keep their contents out of sight: a method `(show) => [text, ...]` under this
// key supplies the entries between the braces.
const CONTENTS = Symbol.for("loopglass.contents");
const MAX_STRING_LENGTH = 10000;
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

function showPrimitive(value) {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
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
  return `[${value.constructor?.name ?? "Function"}${name ? `: ${name}` : " (anonymous)"}]`;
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

  constructor({ depth = 2, maxArrayLength = 100, breakLength = BREAK_LENGTH, compact = 3 }) {
    this.depth = depth ?? Infinity;
    this.maxItems = maxArrayLength ?? Infinity;
    this.breakLength = breakLength;
    this.compact = compact === true ? Infinity : Number(compact);
  }

  show(value, level) {
    if (typeof value === "string") return this.showString(value);
    if (Object(value) !== value) return showPrimitive(value);
    if (typeof value[CUSTOM] === "function" && value.constructor?.prototype !== value) {
      const depth = this.depth - level;
      const shown = value[CUSTOM](depth, { depth, stylize: (text) => text }, inspect);
      if (Object(shown) !== shown) return this.indented(String(shown));
      if (shown !== value) return this.show(shown, level);
    }
    if (!this.ancestors.includes(value)) return this.showObject(value, level);
    if (!this.cycles.has(value)) this.cycles.set(value, this.cycles.size + 1);
    return `[Circular *${this.cycles.get(value)}]`;
  }

  showInside(value, level) {
    this.indent += 2;
    const text = this.show(value, level + 1);
    this.indent -= 2;
    return text;
  }

  indented(text) {
    return text.replaceAll("\n", `\n${" ".repeat(this.indent)}`);
  }

  showString(whole) {
    const text = whole.slice(0, MAX_STRING_LENGTH);
    const hidden = whole.length - text.length;
    const long = text.length > 16 && text.length > this.breakLength - this.indent - 4;
    const lines = long ? text.split(/(?<=\n)/) : [text];
    const more = hidden ? `... ${plural(hidden, "more character")}` : "";
    return this.indented(lines.map(quote).join(" +\n  ")) + more;
  }

  showObject(value, level) {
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
      (key) => !hides(key) && Object.prototype.propertyIsEnumerable.call(value, key),
    );
    keys.push(...(shape.extraKeys ?? []).filter((key) => !keys.includes(key)));
    const opening = (head && `${head} `) + brackets[0];
    if (!keys.length && !entries) return base || opening + brackets[1];
    if (level > this.depth) {
      const name = title(Array.isArray(value) ? "Array" : "Object");
      return className ? `[${name}]` : name;
    }
    this.ancestors.push(value);
    this.latestLevel = level;
    const items = entries ? entries((inner) => this.showInside(inner, level), level) : [];
    items.push(...keys.map((key) => this.showProperty(value, key, level)));
    this.ancestors.pop();
    const mark = this.cycles.has(value) ? `<ref *${this.cycles.get(value)}> ` : "";
    return arrange(items, {
      opening: mark + (base && `${base} `) + opening,
      closing: brackets[1],
      list: brackets === "[]" ? value : null,
      indent: this.indent,
      breakLength: this.breakLength,
      compact: this.compact,
      levelsBelow: this.latestLevel - level,
      truncated: value.length > this.maxItems,
    });
  }

  // What goes before the brackets, and which entries go inside besides the properties.
  shapeOf(value, className, title) {
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (typeof value === "function") return { base: describeFunction(value) };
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
    if (kind === "RegExp") return { base: String(value) };
    if (kind === "Date") {
      const prefix = className === "Date" ? "" : `${title("Date")} `;
      return { base: prefix + (attempt(() => value.toISOString()) ?? "Invalid Date") };
    }
    const box = BOXES.find((type) => value instanceof type);
    const primitive = box && attempt(() => box.prototype.valueOf.call(value));
    if (primitive !== undefined) {
      return { base: `[${box.name}: ${showPrimitive(primitive)}]`, hides: isIndex };
    }
    const head = title(kind === "Module" ? kind : "Object");
    return { head: head === "Object" ? "" : head, entries: hiddenEntries(value, kind) };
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
    while (index < list.length && items.length < this.maxItems) {
      if (Object.hasOwn(list, index)) {
        items.push(this.showSlot(list, index++, level));
        continue;
      }
      present ??= Object.keys(list).filter(isIndex).map(Number);
      const next = present.find((other) => other > index) ?? list.length;
      items.push(`<${plural(next - index, "empty item")}>`);
      index = next;
    }
    if (index < list.length) items.push(`... ${plural(list.length - index, "more item")}`);
    return items;
  }

  members(collection, show) {
    const items = [];
    for (const [key, value] of collection.entries()) {
      if (items.length === this.maxItems) {
        return [...items, `... ${plural(collection.size - items.length, "more item")}`];
      }
      items.push(collection instanceof Map ? `${show(key)} => ${show(value)}` : show(key));
    }
    return items;
  }

  showSlot(owner, key, level) {
    const { get, set } = Object.getOwnPropertyDescriptor(owner, key);
    if ((!get && !set) || owner[Symbol.toStringTag] === "Module") {
      return this.showInside(owner[key], level);
    }
    return `[${[get && "Getter", set && "Setter"].filter(Boolean).join("/")}]`;
  }

  showProperty(owner, key, level) {
    let name = String(key);
    if (!Object.prototype.propertyIsEnumerable.call(owner, key)) name = `[${name}]`;
    else if (key === "__proto__") name = "['__proto__']";
    else if (typeof key === "string" && !/^[a-zA-Z_]\w*$/.test(key)) name = quote(key);
    return `${name}: ${this.showSlot(owner, key, level)}`;
  }
}

function hiddenEntries(value, kind) {
  if (kind === "WeakMap" || kind === "WeakSet") return () => ["<items unknown>"];
  if (kind === "WeakRef") return (show) => [show(value.deref())];
  if (kind === "Map Iterator" || kind === "Set Iterator") return () => ["<items unknown>"];
  if (kind === "ArrayBuffer" || kind === "SharedArrayBuffer") {
    const contents = showBytes(new Uint8Array(value), 100);
    return () => [`[Uint8Contents]: <${contents}>`, `[byteLength]: ${value.byteLength}`];
  }
  return value[CONTENTS]?.bind(value);
}

function showBytes(bytes, limit) {
  const pairs = bytes.subarray(0, limit).toHex().match(/../g) ?? [];
  if (bytes.length > limit) pairs.push(`... ${plural(bytes.length - limit, "more byte")}`);
  return pairs.join(" ");
}

function inspect(value, options = {}, depth = undefined) {
  return new Inspection(Object(options) === options ? options : { depth }).show(value, 0);
}
inspect.custom = CUSTOM;

function asText(value) {
  if (typeof value === "number" || typeof value === "bigint") return showPrimitive(value);
  if (typeof value !== "object" || value === null) return String(value);
  const ownText = value.toString && !/\[native code\]/.test(value.toString);
  return ownText ? String(value) : inspect(value, { depth: 0 });
}

const asNumber = (convert) => (value) => {
  if (typeof value === "symbol") return "NaN";
  return showPrimitive(typeof value === "bigint" ? value : convert(value));
};

const CONVERSIONS = {
  s: asText,
  d: asNumber(Number),
  i: asNumber((value) => Number.parseInt(value, 10)),
  f: asNumber((value) => Number.parseFloat(value)),
  j: (value) => attempt(() => String(JSON.stringify(value))) ?? "[Circular]",
  o: (value) => inspect(value, { depth: 4 }),
  O: (value) => inspect(value),
  c: () => "",
};

function format(...values) {
  if (typeof values[0] === "string" && values.length > 1) {
    values[0] = values[0].replace(/%([sdifjoOc%])/g, (whole, letter) => {
      if (letter === "%") return "%";
      return values.length > 1 ? CONVERSIONS[letter](values.splice(1, 1)[0]) : whole;
    });
  }
  return values.map((value) => (typeof value === "string" ? value : inspect(value))).join(" ");
}

module.exports = { format, inspect, showBytes };
