// Node's `os`, and `process.memoryUsage`.

const { call, get, helpers } = require("./bridge");
const { settings, unsupported, unsupportedMembers, withNamedGaps } = require("./host");
const { pythonPart } = require("./pool");

const machine = pythonPart("machine", "Machine");

function fact(name) {
  const value = call(machine, "facts")[name];
  if (value === undefined) throw unsupported(`os.${name}, on this system,`);
  return value;
}

function cpu() {
  const described = { model: fact("model") };
  unsupportedMembers(described, "cpu.", "speed times");
  return described;
}

const os = {
  EOL: settings.platform === "win32" ? "\r\n" : "\n",
  availableParallelism: () => fact("cores"),
  cpus: () => Array.from({ length: fact("cores") }, cpu),
  endianness: () => (new Uint8Array(Uint16Array.of(1).buffer)[0] ? "LE" : "BE"),
  platform: () => settings.platform,
};
for (const name of "arch freemem homedir hostname loadavg release tmpdir totalmem type uptime".split(
  " ",
)) {
  os[name] = () => fact(name);
}

// The heap is QuickJS's, so its figures are not those that V8 would have.
function memoryUsage() {
  const [heapTotal, heapUsed] = call(get(get(helpers, "realm"), "engine"), "heap_bytes");
  const usage = { rss: memoryUsage.rss(), heapTotal, heapUsed };
  unsupportedMembers(usage, "memoryUsage.", "arrayBuffers external");
  return usage;
}
memoryUsage.rss = () => {
  const bytes = call(machine, "resident_bytes");
  if (bytes === undefined) throw unsupported("process.memoryUsage, on this system,");
  return bytes;
};

module.exports = { memoryUsage, os: withNamedGaps("os", os) };
