// `console`, on both hosts.

const { native, undisturbed } = require("./boot");
const { isNode } = require("./host");

const counts = new Map();
const timers = new Map();
let indent = "";

const inspect = (value, options) => require("./inspect").inspect(value, options);

function format(values) {
  // Most lines are one string, which spares a program the loading of the formatter.
  if (values.length === 1 && typeof values[0] === "string") return values[0];
  return undisturbed(() => require("./inspect").format(...values));
}

function write(text, isError) {
  native.write(JSON.stringify(text.toWellFormed()), isError);
}

function print(values, isError = false) {
  const text = format(values);
  write(`${indent ? indent + text.replaceAll("\n", `\n${indent}`) : text}\n`, isError);
}

function duration(ms) {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60000) return `${(ms / 1000).toFixed(3)}s`;
  const clock = new Date(ms).toISOString().slice(11, -1);
  if (ms < 3600000) return `${clock.slice(3).replace(/^0/, "")} (m:ss.mmm)`;
  return `${clock.replace(/^0/, "")} (h:mm:ss.mmm)`;
}

function warn(message) {
  if (isNode) require("./process").process.emitWarning(message);
  else print([message], true);
}

function printTime(method, label, extra) {
  if (!timers.has(label)) return warn(`No such label '${label}' for console.${method}()`);
  return print(["%s: %s", label, duration(performance.now() - timers.get(label)), ...extra]);
}

function cell(value) {
  const crowded = Object(value) === value && !Array.isArray(value) && Object.keys(value).length > 2;
  return inspect(value, { depth: crowded ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

function tableRows(data, columns) {
  if (data instanceof Map || data instanceof Set) {
    const isMap = data instanceof Map;
    const rows = [...data].map((item, index) => [`${index}`, ...(isMap ? item : [item]).map(cell)]);
    return [["(iteration index)", ...(isMap ? ["Key"] : []), "Values"], ...rows];
  }
  const entries = Object.entries(data);
  const records = entries.map(([, row]) => row).filter((row) => Object(row) === row);
  const keys = columns ?? [...new Set(records.flatMap(Object.keys))];
  const hasValues = !columns && records.length < entries.length;
  const rows = entries.map(([index, row]) => {
    const isRecord = Object(row) === row;
    const cells = keys.map((key) => (isRecord && Object.hasOwn(row, key) ? cell(row[key]) : ""));
    return [index, ...cells, ...(hasValues ? [isRecord ? "" : cell(row)] : [])];
  });
  return [["(index)", ...keys, ...(hasValues ? ["Values"] : [])], ...rows];
}

function group(...values) {
  if (values.length) print(values);
  indent += "  ";
}

const console = {
  log: (...values) => print(values),
  info: (...values) => print(values),
  debug: (...values) => print(values),
  warn: (...values) => print(values, true),
  error: (...values) => print(values, true),
  dir: (value, options) => print([inspect(value, { customInspect: false, ...options })]),
  dirxml: (...values) => print(values),
  trace(...values) {
    const frames = new Error().stack.replace(/^.*/, "");
    print([`Trace${values.length ? `: ${format(values)}` : ""}${frames}`], true);
  },
  assert(condition, ...values) {
    if (!condition) print([`Assertion failed${values.length ? `: ${format(values)}` : ""}`], true);
  },
  count(label = "default") {
    counts.set(`${label}`, (counts.get(`${label}`) ?? 0) + 1);
    print([`${label}: ${counts.get(`${label}`)}`]);
  },
  countReset(label = "default") {
    if (!counts.delete(`${label}`)) warn(`Count for '${label}' does not exist`);
  },
  group,
  groupCollapsed: group,
  groupEnd() {
    indent = indent.slice(2);
  },
  time(label = "default") {
    if (timers.has(`${label}`)) warn(`Label '${label}' already exists for console.time()`);
    else timers.set(`${label}`, performance.now());
  },
  timeLog: (label = "default", ...values) => printTime("timeLog", `${label}`, values),
  timeEnd(label = "default") {
    printTime("timeEnd", `${label}`, []);
    timers.delete(`${label}`);
  },
  table(data, columns) {
    print([Object(data) === data ? require("./layout").table(tableRows(data, columns)) : data]);
  },
  // These do something only on a terminal, or under a debugger.
  clear() {},
  profile() {},
  profileEnd() {},
  timeStamp() {},
};

module.exports = { console, write };
