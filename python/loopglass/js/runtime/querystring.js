// Node's `querystring`.

const { refuseOptions } = require("./arguments");
const { withNamedGaps } = require("./host");
const { toText } = require("./text");

const MAX_KEYS = 1000;

// Unlike decodeURIComponent, it never fails.
const percentDecode = (text) =>
  `${text}`.replace(/(%[\da-f]{2})+/gi, (run) =>
    toText(Uint8Array.fromHex(run.replaceAll("%", ""))),
  );

function parse(text, separator, equals, options) {
  refuseOptions("querystring.parse", options, "decodeURIComponent");
  const [values, sign] = [Object.create(null), equals || "="];
  const most = options?.maxKeys ?? MAX_KEYS;
  const pairs =
    typeof text === "string" ? text.split(separator || "&", most > 0 ? most : undefined) : [];
  for (const pair of pairs.filter(Boolean)) {
    const [name, ...rest] = pair.split(sign);
    const [key, value] = [name, rest.join(sign)].map((part) =>
      percentDecode(part.replaceAll("+", " ")),
    );
    if (Array.isArray(values[key])) values[key].push(value);
    else values[key] = key in values ? [values[key], value] : value;
  }
  return values;
}

function stringify(values, separator, equals, options) {
  const encode = options?.encodeURIComponent ?? encodeURIComponent;
  const isPlain = (value) => /string|bigint|boolean/.test(typeof value) || Number.isFinite(value);
  const pairsOf = ([key, given]) =>
    [given]
      .flat()
      .map((value) => encode(key) + (equals || "=") + encode(isPlain(value) ? `${value}` : ""));
  return Object.entries(Object(values) === values ? values : {})
    .flatMap(pairsOf)
    .join(separator || "&");
}

module.exports = withNamedGaps("querystring", {
  decode: parse,
  encode: stringify,
  escape: (text) => encodeURIComponent(text),
  parse,
  stringify,
  unescape: percentDecode,
});
