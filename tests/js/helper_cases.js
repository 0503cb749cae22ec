// Prints what Node's pure helpers give for generated inputs. test_helpers.py defines SEED and
// COUNT, and compares the lines with those of real Node.
const assert = require("node:assert");
const path = require("node:path");
const { StringDecoder } = require("node:string_decoder");
const util = require("node:util");

let state = SEED * 7919 + 1;
function below(limit) {
  state = (state * 48271) % 2147483647;
  return (state >> 4) % limit;
}
const pick = (choices) => choices[below(choices.length)];
const some = (most, make) => Array.from({ length: below(most + 1) }, make);

const ENCODINGS = "utf8 UTF-8 utf16le latin1 ascii hex base64 base64url binary".split(" ");
const PIECES = [
  "a",
  "b",
  "ab",
  "0f",
  "é",
  "€",
  "😀",
  " ",
  "=",
  "-",
  "\n",
  "'",
  '"',
  "\\",
  "\0",
  "漢",
];
const aPath = () => some(5, () => pick(["/", "/", "a", "bc", ".", "..", ".js", "x.y"])).join("");
const aText = (most = 5) => some(most, () => pick(PIECES)).join("");
const aByte = () => pick([0, 97, 97, 98, 0xc3, 0xa9, 0xe2, 0x82, 0xac, 0xf0, 0xff, below(256)]);
const aBuffer = () => Buffer.from(some(10, aByte));
const anIndex = () => pick([undefined, 0, 0, 1, 2, 3, 5, 20, -1, -3, 1.5]);
const anEncoding = () => pick([undefined, ...ENCODINGS]);
const aNumber = () =>
  pick([0, -0, 1, 1, 2, -1234567.25, 1e21, Number.NaN, 255, 70000, below(1000)]);
const aKey = () => pick(["a", "b", "c", "a-b", "1", "quiteALongName", Symbol.for("s")]);

class Point {}
class List extends Array {}
const SHARED = [function named() {}, () => {}, Point, List, Symbol.for("s"), new WeakSet()];

function aValue(depth = 3) {
  const inner = () => aValue(depth - 1);
  const filled = (object, most = 4) =>
    Object.assign(object, Object.fromEntries(some(most, () => [aKey(), inner()])));
  const leaves = [aNumber, aNumber, aText, () => aText(60), () => pick(SHARED)];
  leaves.push(() => pick([null, undefined, true, false, "1", "", 12345n]));
  if (!depth || !below(4)) return pick(leaves)();
  return pick([
    () => filled({}),
    () => filled({}),
    () => some(4, inner),
    () => some(pick([9, 30, 130]), pick([aNumber, aText])),
    () => filled(pick([new Point(), Object.create(null), [1], new List(), new Array(3)]), 2),
    () => new Map(some(3, () => [inner(), inner()])),
    () => new Set(some(3, inner)),
    () => pick([new Date(below(2)), /a/g, /b/, Object(below(2)), Object("text"), aBuffer()]),
    () => new (pick([Uint8Array, Float64Array]))(some(3, aNumber)),
    () =>
      pick([(bytes) => bytes, (bytes) => new DataView(bytes)])(
        new Uint8Array(some(2, aByte)).buffer,
      ),
    () => Object.defineProperty(filled({}), "g", { get: () => 7, enumerable: true }),
    () => {
      const loop = filled({}, 2);
      return Object.assign(loop, { self: pick([loop, [loop]]) });
    },
  ])();
}

// Two values that are equal, or that part ways somewhere.
function twins() {
  const start = state;
  const first = aValue(2);
  const end = state;
  state = below(3) ? start : end;
  return [first, aValue(2)];
}

const OPTIONS = {
  breakLength: [20, 120, Infinity],
  colors: [true],
  compact: [false, true, 1, 5],
  depth: [0, 1, null],
  getters: [true],
  maxArrayLength: [0, 2, null],
  maxStringLength: [3, null],
  numericSeparator: [true],
  sorted: [true],
};
const anOption = () => {
  const name = pick(Object.keys(OPTIONS));
  return [name, pick(OPTIONS[name])];
};
const aNeedle = () => pick([aByte, () => aText(1), () => Buffer.from(some(2, aByte))])();
const NUMBERS = "UInt8 Int8 UInt16LE Int16BE UInt32BE Int32LE FloatLE DoubleBE".split(" ");
const SPECIFIERS = ["%s", "%d", "%i", "%f", "%j", "%O", "%c", "%%", "%", " x "];
const rooted = () => `/${aPath()}`;
const aName = () => pick(["a", "A", "bc", ".", "..", "x.y"]) + pick(["\\", "\\", "/", "\\\\"]);
const relativeOnWindows = () => some(3, aName).join("") + pick(["", "n", "n.js"]);
const rootedOnWindows = () => pick(["C:\\", "c:/", "D:\\", "\\\\pc\\c\\"]) + relativeOnWindows();
const onWindows = () => pick([rootedOnWindows, relativeOnWindows, () => `\\${aName()}`])();

// Each gives an object, the name of its method, and the arguments.
const CALLS = [
  () => [
    path,
    pick(["normalize", "dirname", "basename", "extname", "parse", "isAbsolute"]),
    aPath(),
  ],
  () => [path, "join", ...some(3, aPath)],
  () => [path, "resolve", rooted(), ...some(2, aPath)],
  () => [path, "relative", rooted(), rooted()],
  () => [path, "basename", `${aPath()}/n${pick(["", ".js", "a"])}`, pick([".js", "a", "n"])],
  () => [
    path,
    "format",
    { [pick(["dir", "root"])]: aPath(), [pick(["base", "name"])]: aPath(), ext: aPath() },
  ],
  () => [path.win32, pick(["normalize", "dirname", "parse", "isAbsolute"]), onWindows()],
  () => [path.win32, "join", onWindows(), ...some(2, relativeOnWindows)],
  () => [path.win32, "resolve", rootedOnWindows(), ...some(2, onWindows)],
  () => [path.win32, "relative", rootedOnWindows(), rootedOnWindows()],
  () => [Buffer, "from", aText(), anEncoding()],
  () => [Buffer, "byteLength", aText(), pick([undefined, "utf16le", "latin1"])],
  () => [Buffer, "alloc", below(8), aNeedle(), anEncoding()],
  () => [Buffer, "concat", some(3, aBuffer), anIndex()],
  () => [aBuffer(), "toString", anEncoding(), anIndex(), anIndex()],
  () => [
    aBuffer(),
    pick(["indexOf", "lastIndexOf", "includes"]),
    aNeedle(),
    anIndex(),
    pick([undefined, "latin1"]),
  ],
  () => [aBuffer(), "fill", aNeedle(), ...some(2, anIndex), ...some(1, () => pick(ENCODINGS))],
  () => [aBuffer(), "write", aText(), ...some(2, anIndex), ...some(1, () => pick(ENCODINGS))],
  () => [aBuffer(), pick(["copy", "compare"]), aBuffer(), ...some(3, anIndex)],
  () => [aBuffer(), pick(["slice", "subarray"]), anIndex(), anIndex()],
  () => [aBuffer(), `read${pick(NUMBERS)}`, anIndex()],
  () => [aBuffer(), `write${pick(NUMBERS)}`, pick([0, 1, -1, 200, 70000, 2.5]), anIndex()],
  () => [new StringDecoder(pick(["utf8", "base64", "latin1"])), "end", aBuffer()],
  () => [
    new TextDecoder(pick(["utf-8", "utf-16le", "latin1"]), { fatal: !below(3) }),
    "decode",
    aBuffer(),
  ],
  () => [new TextEncoder(), "encodeInto", aText(), new Uint8Array(below(8))],
  () => [
    assert,
    pick(["deepStrictEqual", "deepEqual", "notDeepStrictEqual", "strictEqual"]),
    ...twins(),
  ],
  () => [assert, pick(["deepStrictEqual", "deepEqual"]), aValue(1), aValue(1)],
  () => [util, "inspect", aValue()],
  () => [util, "inspect", aValue(), Object.fromEntries(some(2, anOption))],
  () => [util, "format", some(3, () => pick(SPECIFIERS)).join(""), ...some(3, () => aValue(1))],
];

for (let count = 0; count < COUNT; count++) {
  const [owner, method, ...args] = CALLS[count % CALLS.length]();
  const buffers = () => [owner, ...args].filter(Buffer.isBuffer).map((one) => one.toString("hex"));
  const asked = [method, buffers(), owner === util ? args.slice(1) : args];
  const question = util.inspect(asked, { breakLength: Infinity, depth: 3 });
  let answer;
  try {
    answer = [owner[method](...args), buffers()];
  } catch (error) {
    answer = error.code ?? error.name;
  }
  const plain = (_, value) => (typeof value === "bigint" ? `${value}` : value);
  console.log(JSON.stringify([answer, question], plain));
}
