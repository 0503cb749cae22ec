// Clicks and the focus, from the user or from a script, and what follows from them.

const { call, get, loop } = require("./bridge");
const { Event } = require("./events");
const { ask, note, page, perform, performNow } = require("./page");
const { FocusEvent, MouseEvent, PointerEvent } = require("./ui-events");

const USUAL = { bubbles: true, cancelable: true, composed: true };
const CONTROL_TAGS = "a button input label select textarea";
const clicking = new Set();
let focus = null;

const forms = () => require("./forms");
const focused = () => (focus?.isConnected ? focus : null);

// ---- The focus ----

function canHaveFocus(element) {
  if (!element.isConnected || element.disabled) return false;
  const isLink = element.localName === "a" && element.hasAttribute("href");
  const isEditable = element.hasAttribute("tabindex") || element.hasAttribute("contenteditable");
  return isLink || isEditable || /^(button|input|select|textarea)$/.test(element.localName);
}

function* movingFocus(to) {
  const from = focused();
  if (from === to) return;
  focus = null;
  if (from) yield [from, new FocusEvent("blur", { relatedTarget: to })];
  if (from) yield [from, new FocusEvent("focusout", { bubbles: true, relatedTarget: to })];
  if (!to || focus) return; // A listener may have moved it elsewhere.
  focus = to;
  yield [to, new FocusEvent("focus", { relatedTarget: from })];
  yield [to, new FocusEvent("focusin", { bubbles: true, relatedTarget: from })];
}

function focusFromScript(element, isWanted) {
  if (isWanted ? canHaveFocus(element) : element === focused()) {
    performNow(movingFocus(isWanted ? element : null));
  }
}

function focusStates() {
  const around = [];
  for (let element = focused(); element; element = element.parentElement) around.push(element);
  return { focus: around.slice(0, 1), "focus-within": around };
}

// ---- Clicks ----

// A box is ticked before the listeners run, and changed back if they cancel the click.
function* ticking(box, target, event) {
  const before = forms()
    .groupOf(box)
    .find((one) => one.checked);
  box.checked = box.type === "radio" || !before;
  yield [target, event];
  if (event.defaultPrevented) {
    box.checked = false;
    if (before) before.checked = true;
  } else if (box.isConnected && (box.type === "checkbox" || before !== box)) {
    yield [box, new Event("input", { bubbles: true, composed: true })];
    yield [box, new Event("change", { bubbles: true })];
  }
}

function* clickSequence(target, event) {
  const control = ask("nearest", target, CONTROL_TAGS);
  if (control?.localName === "input" && forms().isTickable(control)) {
    return yield* ticking(control, target, event);
  }
  yield [target, event];
  if (!control || control.disabled || event.defaultPrevented) return;
  if (control.control && !control.control.disabled) {
    yield* clickSequence(control.control, new PointerEvent("click", USUAL));
  } else if (control.form && control.type === "submit") {
    yield* forms().submitting(control.form, control);
  } else if (control.form && control.type === "reset") {
    yield* forms().resetting(control.form);
  } else if (control.href) {
    note("A link was clicked, but following it is not supported.");
  }
}

function dispatchClick(target, event) {
  performNow(event instanceof MouseEvent ? clickSequence(target, event) : [[target, event]]);
  return !event.defaultPrevented;
}

function clickFromScript(element) {
  if (clicking.has(element) || element.disabled) return;
  clicking.add(element);
  try {
    dispatchClick(element, new PointerEvent("click", USUAL));
  } finally {
    clicking.delete(element);
  }
}

function* pressing(target) {
  if (ask("nearest", target, CONTROL_TAGS)?.disabled) return;
  const mouse = { ...USUAL, detail: 1, pointerType: "mouse", view: globalThis };
  const down = new MouseEvent("mousedown", { ...mouse, buttons: 1 });
  yield [target, new PointerEvent("pointerdown", { ...mouse, buttons: 1 })];
  yield [target, down];
  let taker = target;
  while (taker?.hasAttribute && !canHaveFocus(taker)) taker = taker.parentElement;
  if (!down.defaultPrevented) yield* movingFocus(taker?.hasAttribute ? taker : null);
  yield [target, new PointerEvent("pointerup", mouse)];
  yield [target, new MouseEvent("mouseup", mouse)];
  yield* clickSequence(target, new PointerEvent("click", mouse));
}

// A real user's click when the clock reads `at`. A selector is looked up only then.
function click(target, at = get(loop, "now")) {
  const { document } = require("./document");
  const isSelector = typeof target === "string";
  if (!isSelector && !(target instanceof require("./dom").Node)) {
    throw new TypeError(`The user needs an element or a selector to click, not ${target}`);
  }
  const arrive = () => {
    const found = isSelector ? document.querySelector(target) : target;
    if (!found)
      throw new Error(`There is nothing to click: no element matches '${target}' at ${at} ms`);
    perform(pressing(found), at);
  };
  const label = `click on ${isSelector ? target : call(target, "__repr__")}`;
  call(page, "take_input", arrive, at, label);
}

module.exports = { click, clickFromScript, dispatchClick, focusFromScript, focusStates, focused };
