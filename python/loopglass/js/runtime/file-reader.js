// `FileReader`.

const { bytesOf } = require("./blob");
const { EventTarget, defineHandlers } = require("./events");
const { arrival, lacking, perform } = require("./page");
const { TextDecoder } = require("./text");
const { ProgressEvent } = require("./ui-events");

const STATES = { EMPTY: 0, LOADING: 1, DONE: 2 };

class FileReader extends EventTarget {
  readyState = STATES.EMPTY;
  result = null;
  error = null;

  readAsText(blob, encoding) {
    this.#read(blob, (bytes) => new TextDecoder(encoding).decode(bytes));
  }

  readAsArrayBuffer(blob) {
    this.#read(blob, (bytes) => bytes.slice().buffer);
  }

  readAsDataURL(blob) {
    const type = blob?.type || "application/octet-stream";
    this.#read(blob, (bytes) => `data:${type};base64,${bytes.toBase64()}`);
  }

  #read(blob, convert) {
    const bytes = bytesOf(blob);
    if (!bytes) throw require("./arguments").wrongType("blob", "an instance of Blob", blob);
    if (this.readyState === STATES.LOADING) {
      throw new DOMException("The object is already busy reading Blobs.", "InvalidStateError");
    }
    const result = convert(bytes);
    Object.assign(this, { readyState: STATES.LOADING, result: null });
    perform(this.#reading(bytes.length, result));
  }

  *#reading(total, result) {
    const progress = (type, loaded = total) => [
      this,
      new ProgressEvent(type, { lengthComputable: true, loaded, total }),
    ];
    yield arrival("FileReader starts");
    yield progress("loadstart", 0);
    yield arrival("FileReader ends");
    if (total) yield progress("progress");
    Object.assign(this, { readyState: STATES.DONE, result });
    yield progress("load");
    if (this.readyState === STATES.DONE) yield progress("loadend");
  }
}
Object.assign(FileReader, STATES);
Object.assign(FileReader.prototype, STATES);
defineHandlers(FileReader.prototype, "abort error load loadend loadstart progress");
lacking(FileReader.prototype, "reader.", "abort readAsBinaryString");

module.exports = { FileReader };
