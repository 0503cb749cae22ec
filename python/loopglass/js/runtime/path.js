// Node's `path`. As in Node, it has the rules of the system, and `posix` and `win32` have their own.

const { checkType } = require("./arguments");
const { settings, withNamedGaps } = require("./host");

const text = (value, name = "path") => checkType(value, "string", name);
const cwd = () => require("./process").process.cwd();

// A path's `root` is its `device`, which is a drive or a server's share, and then a separator.
const POSIX = {
  sep: "/",
  delimiter: ":",
  separator: /\//,
  root: /^()\/?/,
  folded: (name) => name,
  cwd: () =>
    settings.platform === "win32"
      ? cwd()
          .replaceAll("\\", "/")
          .replace(/^[^/]*/, "")
      : cwd(),
};
const WINDOWS = {
  sep: "\\",
  delimiter: ";",
  separator: /[\\/]/,
  root: /^([\\/]{2}[^\\/]+[\\/]+[^\\/]+|[a-z]:|)[\\/]?/i,
  folded: (name) => name.toLowerCase(),
  cwd,
};

function pathModule(rules) {
  const { sep, separator, folded } = rules;
  const isSeparator = (character = "") => separator.test(character);

  function split(file) {
    const [root, given] = rules.root.exec(file);
    const isShare = isSeparator(given[0]);
    const device = isShare ? sep + sep + given.split(separator).filter(Boolean).join(sep) : given;
    return { root, device, isAbsolute: isShare || root !== given, rest: file.slice(root.length) };
  }

  // The names in a path, without the "." and ".." that can be worked out.
  function namesIn({ rest, isAbsolute }) {
    const names = [];
    for (const name of rest.split(separator)) {
      if (name === ".." && names.length && names.at(-1) !== "..") names.pop();
      else if (name && name !== "." && !(name === ".." && isAbsolute)) names.push(name);
    }
    return names;
  }

  function normalize(file) {
    const parts = split(text(file));
    const names = namesIn(parts).join(sep) || (parts.isAbsolute ? "" : ".");
    return (
      parts.device +
      (parts.isAbsolute ? sep : "") +
      names +
      (names && isSeparator(file.at(-1)) ? sep : "")
    );
  }

  function join(...pieces) {
    const [first = "", ...others] = pieces.filter((piece) => text(piece));
    const whole = [first, ...others].join(sep);
    // Joining must not make a share's name out of pieces that didn't start as one.
    const startsShare =
      isSeparator(first[0]) && isSeparator(first[1]) && first[2] && !isSeparator(first[2]);
    return normalize(isSeparator(whole[0]) && !startsShare && whole[1] ? sep + sep + whole : whole);
  }

  function resolve(...pieces) {
    const whole = { device: "", isAbsolute: false, rest: "" };
    const isComplete = () => whole.isAbsolute && (whole.device || rules === POSIX);
    for (let index = pieces.length - 1; index >= -1 && !isComplete(); index--) {
      const { device, isAbsolute, rest } = split(
        index < 0 ? rules.cwd() : text(pieces[index], `paths[${index}]`),
      );
      whole.device ||= device;
      if (whole.isAbsolute || (device && folded(device) !== folded(whole.device))) continue;
      Object.assign(whole, { isAbsolute, rest: rest + sep + whole.rest });
    }
    return whole.device + sep + namesIn({ rest: whole.rest, isAbsolute: true }).join(sep);
  }

  function relative(from, to) {
    const [start, end] = [split(resolve(text(from, "from"))), split(resolve(text(to, "to")))];
    if (folded(start.device) !== folded(end.device)) return resolve(to);
    const [here, there] = [namesIn(start), namesIn(end)];
    let shared = 0;
    while (shared < here.length && folded(here[shared]) === folded(there[shared] ?? "")) shared++;
    return [...here.slice(shared).fill(".."), ...there.slice(shared)].join(sep);
  }

  function parse(file) {
    const { root } = split(text(file));
    let end = file.length;
    while (end > root.length && isSeparator(file[end - 1])) end--;
    let start = end;
    while (start > root.length && !isSeparator(file[start - 1])) start--;
    const base = file.slice(start, end);
    const dot = base === ".." ? 0 : base.lastIndexOf(".");
    const [name, ext] = dot > 0 ? [base.slice(0, dot), base.slice(dot)] : [base, ""];
    return { root, dir: start > root.length ? file.slice(0, start - 1) : root, base, ext, name };
  }

  function format(parts) {
    const { root, dir = root, base, name, ext } = checkType(parts, "object", "pathObject");
    const last = base || `${name || ""}${ext && ext[0] !== "." ? "." : ""}${ext || ""}`;
    const folder = dir || root;
    return folder ? folder + (folder === root ? "" : sep) + last : last;
  }

  function dirname(file) {
    const { dir, base } = parse(file);
    return rules === POSIX && base && /^\/\/[^/]+\/*$/.test(file) ? "//" : dir || ".";
  }

  function basename(file, suffix = "") {
    const { base } = parse(file);
    if (text(suffix, "suffix") === file) return "";
    return suffix && base !== suffix && base.endsWith(suffix)
      ? base.slice(0, -suffix.length)
      : base;
  }

  function toNamespacedPath(file) {
    if (rules === POSIX || typeof file !== "string" || !file) return file;
    return resolve(file)
      .replace(/^\\\\(?![?.])/, "\\\\?\\UNC\\")
      .replace(/^(?=[a-z]:)/i, "\\\\?\\");
  }

  return withNamedGaps("path", {
    basename,
    delimiter: rules.delimiter,
    dirname,
    extname: (file) => parse(file).ext,
    format,
    isAbsolute: (file) => split(text(file)).isAbsolute,
    join,
    normalize,
    parse,
    relative,
    resolve,
    sep,
    toNamespacedPath,
  });
}

const both = { posix: pathModule(POSIX), win32: pathModule(WINDOWS) };
Object.assign(both.posix, both);
Object.assign(both.win32, both);

module.exports = settings.platform === "win32" ? both.win32 : both.posix;
