// Forms and their controls. What the user would have typed or ticked is kept here.

const { HTMLCollection, NodeList, fixed, live } = require("./collections");
const { Element, alias, reflect, reflectAs } = require("./dom");
const { Event } = require("./events");
const { unsupported } = require("./host");
const { ask, lacking, note, performNow } = require("./page");

const CONTROLS = "button fieldset input output select textarea";
// What has been changed since the start or the last reset. Otherwise the attributes count.
const values = new WeakMap();
const ticks = new WeakMap();

const within = (root, tags) => live(HTMLCollection, ask("with_tags", root, tags));
const isTickable = (control) => /^(checkbox|radio)$/.test(control.type);

class Control extends Element {
  get form() {
    return ask("nearest", this, "form") ?? null;
  }
}
reflect(Control, "name", "disabled required");
lacking(
  Control.prototype,
  "control.",
  `checkValidity files labels reportValidity select selectionEnd selectionStart setCustomValidity
  setSelectionRange validationMessage validity valueAsDate`,
);

const defineType = (Front, usual) =>
  reflectAs(Front, "type", (text) => text?.toLowerCase() || usual);

// The radio buttons of which only one can be checked.
function groupOf(radio) {
  if (radio.type !== "radio" || !radio.name) return [radio];
  const sharing = live(NodeList, ask("with_name", radio.getRootNode(), radio.name));
  return [...sharing].filter((other) => other.type === "radio" && other.form === radio.form);
}

class HTMLInputElement extends Control {
  get value() {
    return values.get(this) ?? this.getAttribute("value") ?? (isTickable(this) ? "on" : "");
  }

  set value(value) {
    const text = value === null ? "" : `${value}`.replace(/[\r\n]/g, "");
    if (/^(button|checkbox|hidden|radio|reset|submit)$/.test(this.type)) this.defaultValue = text;
    else values.set(this, this.type === "number" && Number.isNaN(+text) ? "" : text);
  }

  get valueAsNumber() {
    return /^(number|range)$/.test(this.type) ? Number.parseFloat(this.value) : Number.NaN;
  }

  get checked() {
    return ticks.get(this) ?? this.defaultChecked;
  }

  set checked(isChecked) {
    if (isChecked) for (const other of groupOf(this)) ticks.set(other, false);
    ticks.set(this, Boolean(isChecked));
  }
}
defineType(HTMLInputElement, "text");
reflect(HTMLInputElement, "max min pattern placeholder step", "multiple readOnly");
reflect(HTMLInputElement, "defaultValue", "defaultChecked");

class HTMLTextAreaElement extends Control {
  get value() {
    return values.get(this) ?? this.textContent;
  }

  set value(value) {
    values.set(this, value === null ? "" : `${value}`);
  }
}
defineType(HTMLTextAreaElement, "textarea");
reflect(HTMLTextAreaElement, "placeholder", "readOnly");

class HTMLButtonElement extends Control {}
defineType(HTMLButtonElement, "submit");
reflect(HTMLButtonElement, "value");

class HTMLOutputElement extends Control {}
alias(HTMLOutputElement, "value", "textContent");

const isPicked = (option) => ticks.get(option) ?? option.hasAttribute("selected");
const selectOf = (option) => ask("nearest", option, "select");

class HTMLSelectElement extends Control {
  get type() {
    return this.multiple ? "select-multiple" : "select-one";
  }

  get options() {
    return within(this, "option");
  }

  get selectedOptions() {
    const options = [...this.options];
    const picked = options.filter(isPicked);
    if (this.multiple) return fixed(HTMLCollection, picked);
    // With none picked it shows the first, unless a script has asked for none.
    const shown = picked.at(-1) ?? (!values.has(this) && options.find((one) => !one.disabled));
    return fixed(HTMLCollection, shown ? [shown] : []);
  }

  get selectedIndex() {
    return [...this.options].indexOf(this.selectedOptions[0]);
  }

  set selectedIndex(wanted) {
    values.set(this, true);
    for (const [index, option] of [...this.options].entries()) ticks.set(option, index === +wanted);
  }

  get value() {
    return this.selectedOptions[0]?.value ?? "";
  }

  set value(value) {
    this.selectedIndex = [...this.options].findIndex((option) => option.value === `${value}`);
  }
}
reflect(HTMLSelectElement, "", "multiple");
lacking(HTMLSelectElement.prototype, "select.", "add length");

class HTMLOptionElement extends Element {
  get text() {
    return this.textContent.replace(/\s+/g, " ").trim();
  }

  set text(text) {
    this.textContent = text;
  }

  get selected() {
    return selectOf(this) ? [...selectOf(this).selectedOptions].includes(this) : isPicked(this);
  }

  set selected(isSelected) {
    const select = selectOf(this);
    if (isSelected && select && !select.multiple) select.selectedIndex = -1;
    ticks.set(this, Boolean(isSelected));
  }
}
reflect(HTMLOptionElement, "", "disabled");
reflectAs(HTMLOptionElement, "value", (text, option) => text ?? option.text);

class HTMLLabelElement extends Element {
  get control() {
    if (!this.hasAttribute("for")) return within(this, "button input select textarea").item(0);
    return this.ownerDocument.getElementById(this.htmlFor);
  }
}
reflect(HTMLLabelElement, "htmlFor");

class HTMLProgressElement extends Element {}
const filled = (text, bar) => Math.max(0, Math.min(Number(text), bar.max));
reflectAs(HTMLProgressElement, "max", (text) => Number(text ?? 1), Number);
reflectAs(HTMLProgressElement, "value", filled, Number);

// ---- Forms ----

class RadioNodeList extends NodeList {
  get value() {
    return [...this].find((radio) => radio.checked)?.value ?? "";
  }

  set value(value) {
    const radio = [...this].find((one) => one.value === `${value}`);
    if (radio) radio.checked = true;
  }
}

const isEmpty = (control) =>
  isTickable(control) ? !groupOf(control).some((one) => one.checked) : control.value === "";

function* submitting(form, submitter = null) {
  const checked = form.noValidate ? [] : [...form.elements].filter((one) => !one.disabled);
  const hasRule = (one) => one.matches("[pattern], [min], [max], [type=email], [type=url]");
  if (checked.some(hasRule)) note("Checking a form by any rule but `required` is not supported.");
  const missing = checked.filter((control) => control.required && isEmpty(control));
  for (const control of missing) yield [control, new Event("invalid", { cancelable: true })];
  if (missing.length || !form.isConnected) return;
  const event = new Event("submit", { bubbles: true, cancelable: true });
  yield [form, Object.assign(event, { submitter })];
  if (!event.defaultPrevented) note("A form was sent, but leaving the page is not supported.");
}

function* resetting(form) {
  const event = new Event("reset", { bubbles: true, cancelable: true });
  yield [form, event];
  for (const control of event.defaultPrevented ? [] : within(form, `${CONTROLS} option`)) {
    values.delete(control);
    ticks.delete(control);
  }
}

class HTMLFormElement extends Element {
  get elements() {
    const group = (controls) => fixed(RadioNodeList, controls);
    return live(HTMLCollection, ask("with_tags", this, CONTROLS), group);
  }

  get length() {
    return this.elements.length;
  }

  requestSubmit(submitter) {
    performNow(submitting(this, submitter));
  }

  reset() {
    performNow(resetting(this));
  }

  submit() {
    throw unsupported("form.submit(), which leaves the page,");
  }
}
reflect(HTMLFormElement, "action method name", "noValidate");
lacking(HTMLFormElement.prototype, "form.", "checkValidity reportValidity");
// Any other name may be that of a control.
const controlOrMember = (members, key, form) =>
  key in members || typeof key !== "string" || form === HTMLFormElement.prototype
    ? Reflect.get(members, key, form)
    : (form.elements[key] ?? undefined);
Object.setPrototypeOf(
  HTMLFormElement.prototype,
  new Proxy(Object.create(Element.prototype), { get: controlOrMember }),
);

// An inline handler sees a form's controls as variables.
const scopeOf = (form) =>
  new Proxy(form, {
    has: (_, key) => key in form || form.elements.namedItem(key) !== null,
    get: (_, key) => (typeof form[key] === "function" ? form[key].bind(form) : form[key]),
    set: (_, key, value) => Reflect.set(form, key, value),
  });

// The names and values that the form would send.
function entriesOf(form) {
  const isSent = (control) =>
    control.name &&
    !control.disabled &&
    !/^(button|output)$/.test(control.localName) &&
    !/^(button|reset|submit)$/.test(control.type) &&
    (!isTickable(control) || control.checked);
  return [...form.elements]
    .filter(isSent)
    .flatMap((one) => Array.from(one.selectedOptions ?? [one], ({ value }) => [one.name, value]));
}

const checkedIn = (root) =>
  [...within(root, "input option")].filter((one) => (isTickable(one) ? one.checked : one.selected));

module.exports = {
  HTMLButtonElement,
  HTMLFormElement,
  HTMLInputElement,
  HTMLLabelElement,
  HTMLOptionElement,
  HTMLOutputElement,
  HTMLProgressElement,
  HTMLSelectElement,
  HTMLTextAreaElement,
  checkedIn,
  entriesOf,
  groupOf,
  isTickable,
  resetting,
  scopeOf,
  submitting,
};
