// Records what becomes of each promise, through _promise_marks.py. It is loaded only while calls and
// lines are recorded, and it never runs the program's code: no getter, trap or `toString`.

const { native } = require("./boot");
const {
  getOwnPropertyDescriptor,
  getPrototypeOf,
  isObject,
  newField,
  ownKeys,
  uncurry,
} = require("./intrinsics");
const { ROLES } = require("./jobs");
const { currentPlace, siteAt } = require("./places");
const { Nicknamed } = require("./values");

const MAX_ITEMS = 6;
const MAX_TEXT = 88;
const UNSEEN = 0; // the key of a promise that the runtime makes and throws away
const { isArray } = Array;
const { isError } = Error;
const { isView } = ArrayBuffer;
const { stringify } = JSON;
const slice = uncurry(String.prototype.slice);
let isOn = true;
let nextFollower;

const Marked = newField();
const keyOf = Marked.of;

function dataOf(object, key) {
  const descriptor = getOwnPropertyDescriptor(object, key);
  return descriptor && getOwnPropertyDescriptor(descriptor, "value")?.value;
}

function classOf(object) {
  const prototype = getPrototypeOf(object);
  const Maker = prototype && dataOf(prototype, "constructor");
  const name = typeof Maker === "function" && dataOf(Maker, "name");
  return typeof name === "string" ? name : "Object";
}

function objectGist(object, depth) {
  // Nothing tells a proxy from its target, so a program that may have one shows no contents.
  const mayTrap = native.mentionsProxy();
  if (isError(object)) {
    const message = dataOf(object, "message");
    const name = mayTrap ? "Error" : classOf(object);
    return typeof message === "string" ? `${name}: ${slice(message, 0, MAX_TEXT)}` : name;
  }
  if (mayTrap) return "{…}";
  const isList = isArray(object);
  const name = classOf(object);
  if (!depth || isView(object) || (!isList && name !== "Object")) return `<${name}>`;
  const keys = isList ? undefined : ownKeys(object);
  const count = (keys ?? object).length;
  let text = "";
  for (let index = 0; index < count && index < MAX_ITEMS; index++) {
    const key = isList ? index : keys[index];
    const descriptor = getOwnPropertyDescriptor(object, key);
    const isGetter = descriptor && !getOwnPropertyDescriptor(descriptor, "value");
    const item = isGetter ? "[Getter]" : gistOf(dataOf(object, key), depth - 1);
    text += `${index ? ", " : ""}${isList ? "" : `${String(key)}: `}${item}`;
  }
  if (count > MAX_ITEMS) text += ", …";
  return isList ? `[${text}]` : `{${text}}`;
}

function gistOf(value, depth) {
  if (typeof value === "string") return stringify(slice(value, 0, MAX_TEXT));
  if (typeof value === "function") return "<function>";
  if (isObject(value)) return objectGist(value, depth);
  return typeof value === "bigint" ? `${value}n` : String(value);
}

// A promise that nothing has announced is marked when it is first used, with no name.
function made(promise, name = "", place = undefined) {
  if (!isOn || keyOf(promise) !== undefined) return;
  const key = native.markMade(siteAt(place || currentPlace(), name));
  new Marked(promise, key);
  isOn = key;
}

function started(promise, functions) {
  made(promise);
  new Nicknamed(functions[0], "resolve");
  new Nicknamed(functions[1], "reject");
}

// Says which promise the next reaction is to settle, if that is not the one derived from it.
function follow(promise) {
  nextFollower = keyOf(promise);
}

function followerOf({ role, derived, owner, place }, isPromise) {
  if (role === ROLES.await) return owner && keyOf(owner);
  if (!isPromise(derived)) return derived && keyOf(derived.promise);
  if ((role === ROLES.gather || role === ROLES.pass) && keyOf(derived) === undefined) {
    new Marked(derived, UNSEEN);
    return nextFollower;
  }
  made(derived, "", place);
  return keyOf(derived);
}

function markHandler(promise, reaction, isPromise) {
  let { role, subject } = reaction;
  if (role === ROLES.fulfilled) {
    subject = reaction.onFulfilled ?? reaction.onRejected;
    if (!reaction.onFulfilled) role = subject ? ROLES.rejected : ROLES.pass;
  }
  made(promise, "", reaction.place);
  const follower = followerOf(reaction, isPromise) ?? UNSEEN;
  const key = keyOf(promise);
  if (key) isOn = native.markHandler(key, siteAt(reaction.place, subject), role, follower);
}

const settling = (settle) => (promise, failed, value) => {
  made(promise);
  if (isOn && keyOf(promise)) {
    isOn = native.markSettled(keyOf(promise), !!failed, stringify(gistOf(value, 2)));
  }
  settle(promise, failed, value);
};

const subscribing = (subscribe, isPromise) => (promise, reaction, isResumed) => {
  if (isOn) markHandler(promise, reaction, isPromise);
  subscribe(promise, reaction, isResumed);
};

module.exports = { follow, made, settling, started, subscribing };
