// Node's `path`, with POSIX's rules.

const { checkType } = require("./arguments");
const { withNamedGaps } = require("./host");

const text = (value, name = "path") => checkType(value, "string", name);
const isAbsolute = (file) => text(file).startsWith("/");

// The names in a path, without the "." and ".." that can be worked out.
function namesIn(file) {
  const names = [];
  for (const name of file.split("/")) {
    if (name === ".." && names.length && names.at(-1) !== "..") names.pop();
    else if (name && name !== "." && !(name === ".." && file[0] === "/")) names.push(name);
  }
  return names;
}

function normalize(file) {
  const start = isAbsolute(file) ? "/" : "";
  const whole = start + namesIn(file).join("/") || ".";
  return file.endsWith("/") && whole !== "/" ? `${whole}/` : whole;
}

function resolve(...pieces) {
  let whole = "";
  for (let index = pieces.length - 1; index >= 0 && whole[0] !== "/"; index--) {
    if (text(pieces[index], `paths[${index}]`)) whole = `${pieces[index]}/${whole}`;
  }
  if (whole[0] !== "/") whole = `${require("./process").process.cwd()}/${whole}`;
  return `/${namesIn(whole).join("/")}`;
}

function relative(from, to) {
  const [here, there] = [namesIn(resolve(text(from, "from"))), namesIn(resolve(text(to, "to")))];
  let shared = 0;
  while (shared < here.length && here[shared] === there[shared]) shared++;
  return [...here.slice(shared).fill(".."), ...there.slice(shared)].join("/");
}

function parse(file) {
  const root = isAbsolute(file) ? "/" : "";
  let end = file.length;
  while (file[end - 1] === "/") end--;
  const slash = end ? file.lastIndexOf("/", end - 1) : -1;
  const base = file.slice(slash + 1, end);
  // Node sees no extension in "..", except directly under the root.
  const dot = base === ".." && slash ? 0 : base.lastIndexOf(".");
  const [name, ext] = dot > 0 ? [base.slice(0, dot), base.slice(dot)] : [base, ""];
  return { root, dir: slash > 0 ? file.slice(0, slash) : root, base, ext, name };
}

function format(parts) {
  const { root, dir = root, base, name, ext } = checkType(parts, "object", "pathObject");
  const last = base || `${name || ""}${ext && ext[0] !== "." ? "." : ""}${ext || ""}`;
  const folder = dir || root;
  return folder ? folder + (folder === root ? "" : "/") + last : last;
}

function dirname(file) {
  const { dir, base } = parse(file);
  return dir === "/" && base && /^\/\/[^/]+\/*$/.test(file) ? "//" : dir || ".";
}

function basename(file, suffix = "") {
  const { base } = parse(file);
  if (text(suffix, "suffix") === file) return "";
  return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

const path = withNamedGaps("path", {
  basename,
  delimiter: ":",
  dirname,
  extname: (file) => parse(`./${text(file)}`).ext,
  format,
  isAbsolute,
  join: (...pieces) => normalize(pieces.filter((piece) => text(piece)).join("/")),
  normalize,
  parse,
  relative,
  resolve,
  sep: "/",
  toNamespacedPath: (file) => file,
});
path.posix = path;

module.exports = path;
