// Node's deep equality, strict or loose.

const kindOf = (value) => Object.prototype.toString.call(value).slice(8, -1);
const isObject = (value) => typeof value === "object" && value !== null;
const isShown = (owner, key) => Object.prototype.propertyIsEnumerable.call(owner, key);

// biome-ignore lint/suspicious/noDoubleEquals: this is what assert.equal means
const loosely = (a, b) => a == b || Object.is(a, b);

function hexOf(data) {
  return require("./text").toBytes(data).toHex();
}

class Comparison {
  ancestors = [new Set(), new Set()]; // on each side

  constructor(isStrict) {
    this.isStrict = isStrict;
  }

  equal(a, b) {
    if (Object.is(a, b)) return true;
    if (!isObject(a) || !isObject(b)) {
      return !this.isStrict && !isObject(a) && !isObject(b) && loosely(a, b);
    }
    const [left, right] = this.ancestors;
    if (left.has(a) || right.has(b)) return left.has(a) && right.has(b);
    if (kindOf(a) !== kindOf(b) || Array.isArray(a) !== Array.isArray(b)) return false;
    if (this.isStrict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    left.add(a);
    right.add(b);
    const isEqual = this.sameContents(a, b) && this.sameProperties(a, b);
    left.delete(a);
    right.delete(b);
    return isEqual;
  }

  sameContents(a, b) {
    const kind = kindOf(a);
    if (Array.isArray(a)) return a.length === b.length;
    if (!this.isStrict && kind.startsWith("Float")) {
      return a.length === b.length && a.every((number, index) => number === b[index]);
    }
    if (ArrayBuffer.isView(a) || kind.endsWith("ArrayBuffer")) return hexOf(a) === hexOf(b);
    if (/^(Date|Number|String|Boolean|BigInt|Symbol)$/.test(kind)) {
      return Object.is(a.valueOf(), b.valueOf());
    }
    if (kind === "RegExp") return `${a}` === `${b}` && a.lastIndex === b.lastIndex;
    if (kind === "URL") return a.href === b.href;
    if (a instanceof Error) {
      const parts = ["name", "message", "cause", "errors"];
      const haveCause = Object.hasOwn(a, "cause") === Object.hasOwn(b, "cause");
      return haveCause && parts.every((key) => this.equal(a[key], b[key]));
    }
    if (kind === "Map" || kind === "Set") return a.size === b.size && this.sameMembers(a, b);
    return !/^(WeakMap|WeakSet|Promise)$/.test(kind);
  }

  // Members that both have are paired at once, so that only the others need a search.
  sameMembers(a, b) {
    const isShared = (key) => a.has(key) && b.has(key) && this.equal(a.get?.(key), b.get?.(key));
    const shared = new Set(Array.from(a.keys()).filter(isShared));
    const others = (all) => Array.from(all.entries()).filter(([key]) => !shared.has(key));
    const unmatched = others(b);
    return others(a).every(([key, value]) => {
      const fits = (other) => this.equal(key, other[0]) && (!a.get || this.equal(value, other[1]));
      const index = unmatched.findIndex(fits);
      return index >= 0 && unmatched.splice(index, 1);
    });
  }

  sameProperties(a, b) {
    const keysOf = (value) => {
      const keys = this.isStrict ? Reflect.ownKeys(value) : Object.keys(value);
      const elements = ArrayBuffer.isView(value) ? (value.length ?? 0) : 0;
      return keys.slice(elements).filter((key) => isShown(value, key));
    };
    const keys = keysOf(a);
    if (keys.length !== keysOf(b).length) return false;
    return keys.every((key) => isShown(b, key) && this.equal(a[key], b[key]));
  }
}

module.exports = {
  deeplyEqual: (a, b) => new Comparison(false).equal(a, b),
  deeplyStrictlyEqual: (a, b) => new Comparison(true).equal(a, b),
  loosely,
};
