// The kinds of event that are an `Event` with some more properties.

const { Event } = require("./events");
const { define } = require("./host");

// `usual` has each further property, with the value that it has unless an option gives another.
function kindOf(name, Parent, usual) {
  const Kind = class extends Parent {
    constructor(...args) {
      super(...args);
      for (const [key, value] of Object.entries(usual)) this[key] = args[1]?.[key] ?? value;
    }
  };
  define(Kind.prototype, Symbol.toStringTag, name);
  return Object.defineProperty(Kind, "name", { value: name });
}

const KEYS = { altKey: false, ctrlKey: false, metaKey: false, shiftKey: false };
const PLACE = { clientX: 0, clientY: 0, screenX: 0, screenY: 0 };
const BUTTONS = { button: 0, buttons: 0, relatedTarget: null };
const UIEvent = kindOf("UIEvent", Event, { detail: 0, view: null });
const MouseEvent = kindOf("MouseEvent", UIEvent, { ...KEYS, ...PLACE, ...BUTTONS });

module.exports = {
  ErrorEvent: kindOf("ErrorEvent", Event, { message: "", filename: "", lineno: 0, error: null }),
  FocusEvent: kindOf("FocusEvent", UIEvent, { relatedTarget: null }),
  InputEvent: kindOf("InputEvent", UIEvent, { data: null, inputType: "" }),
  KeyboardEvent: kindOf("KeyboardEvent", UIEvent, {
    ...KEYS,
    code: "",
    key: "",
    keyCode: 0,
    repeat: false,
  }),
  MouseEvent,
  PointerEvent: kindOf("PointerEvent", MouseEvent, { pointerId: 0, pointerType: "" }),
  ProgressEvent: kindOf("ProgressEvent", Event, { lengthComputable: false, loaded: 0, total: 0 }),
  UIEvent,
};
