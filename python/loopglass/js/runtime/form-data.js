// `FormData`, and the body that it makes.

const { Blob, File, bytesOf } = require("./blob");
const { makeIterable, tagByName } = require("./members");

const BOUNDARY = "----loopglassFormBoundary7MA4YWxkTrZu0gW";

function entryOf(name, value, filename) {
  if (!(value instanceof Blob)) return [`${name}`, `${value}`];
  const isReady = value instanceof File && filename === undefined;
  return [`${name}`, isReady ? value : new File([value], filename ?? "blob", value)];
}

class FormData {
  #entries;

  constructor(form) {
    this.#entries = form === undefined ? [] : require("./forms").entriesOf(form);
  }

  append(...args) {
    this.#entries.push(entryOf(...args));
  }

  set(...args) {
    const entry = entryOf(...args);
    const place = this.#entries.findIndex(([name]) => name === entry[0]);
    this.delete(entry[0]);
    this.#entries.splice(place < 0 ? this.#entries.length : place, 0, entry);
  }

  delete(name) {
    this.#entries = this.#entries.filter((entry) => entry[0] !== `${name}`);
  }

  getAll(name) {
    return this.#entries.filter((entry) => entry[0] === `${name}`).map((entry) => entry[1]);
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  has(name) {
    return this.getAll(name).length > 0;
  }

  entries() {
    return this.#entries.map((entry) => [...entry]).values();
  }
}
makeIterable(FormData);
tagByName(FormData);

const quoted = (text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;

// The bytes, and their content-type. The boundary grows until no value holds it.
function encode(form) {
  const texts = [...form.values()].map((value) =>
    new TextDecoder().decode(bytesOf(new Blob([value]))),
  );
  let boundary = BOUNDARY;
  while (texts.some((text) => text.includes(boundary))) boundary += "x";
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`;
    if (typeof value === "string")
      return `${head}\r\n\r\n${value.replace(/\r?\n|\r/g, "\r\n")}\r\n`;
    const type = value.type || "application/octet-stream";
    return [
      `${head}; filename=${quoted(value.name)}\r\nContent-Type: ${type}\r\n\r\n`,
      value,
      "\r\n",
    ];
  });
  const bytes = bytesOf(new Blob([...parts, `--${boundary}--\r\n`]));
  return [bytes, `multipart/form-data; boundary=${boundary}`];
}

module.exports = { FormData, encode };
