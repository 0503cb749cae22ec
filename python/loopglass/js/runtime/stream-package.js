// Node's `stream` is the readable-stream package, which is Node's own code, from the program's
// node_modules.

const { settings } = require("./host");
const { requireFor } = require("./modules");

const HIGH_WATER_BYTES = 65536; // Node 26's. The package still has Node 18's.

function load(file) {
  const requirePackage = requireFor(settings.filename);
  try {
    requirePackage.resolve("readable-stream/lib/stream.js");
  } catch (error) {
    if (error.code !== "MODULE_NOT_FOUND") throw error;
    const message =
      "The module 'stream' is not supported by loopglass without the readable-stream package: " +
      "run `npm install readable-stream@4` in the program's folder";
    throw Object.assign(new Error(message), { code: "ERR_UNKNOWN_BUILTIN_MODULE" });
  }
  return requirePackage(`readable-stream/lib/${file}.js`);
}

const stream = load("stream");
stream.setDefaultHighWaterMark?.(false, HIGH_WATER_BYTES);

module.exports = { promises: load("stream/promises"), stream };
