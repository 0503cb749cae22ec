// The path that a `file:` URL names.

const { settings } = require("./host");

function pathOfUrl({ hostname, pathname }) {
  const path = decodeURIComponent(pathname);
  if (settings.platform !== "win32") return path;
  return (hostname ? `//${hostname}${path}` : path.slice(1)).replaceAll("/", "\\");
}

module.exports = { pathOfUrl };
