// `location`. A page can read where it is, but can't go anywhere else.

const { settings, unsupported } = require("./host");
const { URL } = require("./url");

const url = new URL(settings.url);
const location = { toString: () => url.href };

function refuse(name) {
  throw unsupported(`Leaving the page with location.${name}`);
}

for (const name of "hash host hostname href origin pathname port protocol search".split(" ")) {
  Object.defineProperty(location, name, {
    get: () => url[name],
    set: () => refuse(name),
    enumerable: true,
  });
}
for (const name of ["assign", "reload", "replace"]) location[name] = () => refuse(name);

module.exports = { location };
