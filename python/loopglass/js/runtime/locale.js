// The language's locale methods, as they work in US English. The engine has no `Intl`, so any
// other locale, and any option, is refused.

const { unsupported } = require("./host");

function inEnglish(name, method, skipped = 0) {
  const { [name]: checked } = {
    [name](...args) {
      const [locale = "en", options = {}] = args.slice(skipped);
      if (/^(en(-US)?|)$/.test(locale) && !Object.keys(options).length)
        return method(this, args[0]);
      throw unsupported(`A locale or an option for ${name}`);
    },
  };
  return checked;
}

function number(value) {
  if (typeof value === "number" && !Number.isFinite(value))
    return `${value}`.replace("Infinity", "∞");
  const isWhole = typeof value === "bigint" || Number.isInteger(value);
  const [whole, fraction = ""] = (isWhole ? `${BigInt(value)}` : value.toFixed(3)).split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + `.${fraction}`.replace(/\.?0*$/, "");
}

const twoDigits = (value) => `${value}`.padStart(2, "0");
const day = (date) => `${date.getMonth() + 1}/${date.getDate()}/${date.getFullYear()}`;
const time = (date) =>
  `${date.getHours() % 12 || 12}:${twoDigits(date.getMinutes())}:${twoDigits(date.getSeconds())} ` +
  (date.getHours() < 12 ? "AM" : "PM");
const ofValidDate = (show) => (date) => (Number.isNaN(+date) ? "Invalid Date" : show(date));

// Letters count first, then accents, and then case, with small letters before capitals.
// Punctuation goes before all of them, in the order of its code points.
function sortKeys(text) {
  const parts = `${text}`.normalize("NFD");
  const plain = parts.replace(/\p{M}/gu, "");
  const letters = plain.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "\0$&");
  return [letters, parts.toLowerCase(), plain.replace(/\p{Ll}/gu, "0")];
}

function compare(a, b) {
  const [left, right] = [sortKeys(a), sortKeys(b)];
  const level = left.findIndex((key, index) => key !== right[index]);
  return level < 0 ? 0 : left[level] < right[level] ? -1 : 1;
}

const toLocaleString = inEnglish("toLocaleString", (value) => number(value.valueOf()));

module.exports = {
  BigInt: { toLocaleString },
  Date: {
    toLocaleDateString: inEnglish("toLocaleDateString", ofValidDate(day)),
    toLocaleString: inEnglish(
      "toLocaleString",
      ofValidDate((date) => `${day(date)}, ${time(date)}`),
    ),
    toLocaleTimeString: inEnglish("toLocaleTimeString", ofValidDate(time)),
  },
  Number: { toLocaleString },
  String: { localeCompare: inEnglish("localeCompare", compare, 1) },
};
