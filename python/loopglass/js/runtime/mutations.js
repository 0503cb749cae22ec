// `MutationObserver`: a front on the browser host's.

const { adopt, call, get, keywords, loop, named } = require("./bridge");
const { NodeList, fixed } = require("./collections");
const { passThrough, snakeCase } = require("./fronts");
const { checkCallback } = require("./host");
const { lacking } = require("./page");

class MutationRecord {
  get addedNodes() {
    return fixed(NodeList, get(this, "added_nodes"));
  }

  get removedNodes() {
    return fixed(NodeList, get(this, "removed_nodes"));
  }
}
passThrough(MutationRecord, {
  python: "MutationRecord",
  properties: "attributeName oldValue target type",
});
lacking(MutationRecord.prototype, "record.", "nextSibling previousSibling");

class MutationObserver {
  constructor(callback) {
    const deliver = named(checkCallback(callback), (records) => void callback(records, this));
    adopt(this, call(loop, "MutationObserver", deliver));
  }

  observe(target, options = {}) {
    const asked = Object.entries(options).map(([name, value]) => [
      snakeCase(name),
      name === "attributeFilter" || value === undefined ? value : Boolean(value),
    ]);
    call(this, "observe", target, keywords(Object.fromEntries(asked)));
  }
}
passThrough(MutationObserver, { methods: "disconnect takeRecords" });

module.exports = { MutationObserver, MutationRecord };
