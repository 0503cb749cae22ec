// Node's `url`: the standard classes, `file:` URLs, and the older `parse` that servers use.

const { checkType, coded, refuseOptions } = require("./arguments");
const { pathOfUrl } = require("./file-urls");
const { settings, unsupported, withNamedGaps } = require("./host");
const { URL, URLSearchParams } = require("./url");

const isWindows = settings.platform === "win32";
// The older parser has rules of its own for anything but a plain path or web address.
const PLAIN =
  /^(?:(https?:|wss?:|ftp:)\/\/(?:([\w:.-]+)@)?([\w.-]+)(?::(\d+))?(?=$|[/?#])|(?![\w+.-]+:))([^?#]*)(\?[^#]*)?(#.*)?$/is;
const percentEncode = (letter) =>
  `%${letter.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;

function fileURLToPath(given, options) {
  refuseOptions("fileURLToPath", options, "windows", { windows: isWindows });
  const url = given instanceof URL ? given : new URL(checkType(given, "string", "path"));
  if (url.protocol === "file:") return pathOfUrl(url);
  throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
}

function pathToFileURL(given, options) {
  refuseOptions("pathToFileURL", options, "windows", { windows: isWindows });
  const { resolve, sep } = require("./path");
  const path = resolve(checkType(given, "string", "path")).replaceAll(sep, "/");
  const url = new URL("file:///");
  const end = given.endsWith("/") && !path.endsWith("/") ? "/" : "";
  url.pathname = path.replace(/[%\\\t\n\r[\]^|~]/g, percentEncode) + end;
  return url;
}

class Url {}

function parse(text, parsesQuery = false, slashesDenoteHost = false) {
  if (slashesDenoteHost) throw unsupported("url.parse's slashesDenoteHost");
  const parts = PLAIN.exec(checkType(text, "string", "url").trim());
  if (!parts || text.includes("\\")) throw unsupported(`url.parse of '${text}' (use new URL)`);
  const escaped = Array.from(
    parts,
    (part) => part?.replace(/[\s"'<>^`{|}]/g, percentEncode) || null,
  );
  const [, scheme, auth, name, port, written, search, hash] = escaped;
  const [protocol, hostname] = [scheme, name].map((part) => part?.toLowerCase() ?? null);
  const host = hostname && hostname + (port ? `:${port}` : "");
  const pathname = written ?? (host && "/");
  const path = (pathname ?? "") + (search ?? "") || null;
  const query = parsesQuery
    ? require("./querystring").parse(search?.slice(1))
    : (search?.slice(1) ?? null);
  const href =
    (host ? `${protocol}//${auth ? `${auth}@` : ""}${host}` : "") + (path ?? "") + (hash ?? "");
  const slashes = host && true;
  return Object.assign(new Url(), {
    protocol,
    slashes,
    auth,
    host,
    port,
    hostname,
    hash,
    search,
    query,
    pathname,
    path,
    href,
  });
}

module.exports = withNamedGaps("url", {
  URL,
  URLSearchParams,
  fileURLToPath,
  parse,
  pathToFileURL,
});
