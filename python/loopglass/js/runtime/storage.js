// `localStorage` and `sessionStorage`. Each run starts with both empty, and keeps nothing.

const { asRecord } = require("./attributes");

function newStorage() {
  const items = new Map();
  const members = {
    get length() {
      return items.size;
    },
    clear: () => items.clear(),
    getItem: (key) => items.get(`${key}`) ?? null,
    key: (index) => [...items.keys()][index] ?? null,
    removeItem: (key) => void items.delete(`${key}`),
    setItem: (key, value) => void items.set(`${key}`, `${value}`),
    [Symbol.toStringTag]: "Storage",
  };
  const store = {
    get: (key) => items.get(key),
    set: members.setItem,
    delete: members.removeItem,
    keys: () => items.keys(),
  };
  return asRecord(store, Object.create(members));
}

module.exports = { localStorage: newStorage(), sessionStorage: newStorage() };
