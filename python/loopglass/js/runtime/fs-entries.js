// What `fs` tells of a file: `Stats` and `Dirent`.

const { settings, withNamedGaps } = require("./host");
const { accessor } = require("./members");

const MODE = Symbol("mode");
const FILE_TYPES = { FIFO: 1, CharacterDevice: 2, Directory: 4, BlockDevice: 6, File: 8 };
Object.assign(FILE_TYPES, { SymbolicLink: 10, Socket: 12 });
const TIMES = ["atime", "mtime", "ctime"];

class Stats {
  constructor(fields) {
    for (const name of ["dev", "mode", "nlink", "uid", "gid", "ino", "size"])
      this[name] = fields[name];
    // A file in a simulation's memory has no inode, and its times are on the loop's clock.
    const origin = this.ino ? 0 : settings.timeOrigin;
    for (const name of TIMES) this[`${name}Ms`] = origin + fields[name] * 1000;
  }
}

class Dirent {
  constructor(name, parentPath, mode) {
    Object.defineProperty(Object.assign(this, { name, parentPath }), MODE, { value: mode });
  }
}

for (const [name, type] of Object.entries(FILE_TYPES)) {
  Stats.prototype[`is${name}`] = function () {
    return this.mode >> 12 === type;
  };
  Dirent.prototype[`is${name}`] = function () {
    return this[MODE] >> 12 === type;
  };
}
for (const name of TIMES)
  accessor(Stats, name, (stats) => new Date(Math.round(stats[`${name}Ms`])));
withNamedGaps("stats", Stats.prototype);

module.exports = { Dirent, Stats };
