// The types of event that a browser fires at a page, its window and its elements.

// Those that loopglass fires when a browser would.
const FIRED = `error invalid load message messageerror pageshow readystatechange rejectionhandled
  unhandledrejection`;

// Those that a user's click can bring about.
const FROM_CLICKS = `blur change click focus focusin focusout input mousedown mouseup pointerdown
  pointerup reset submit`;

// Those that need more of a user. A script may dispatch them.
const FROM_USERS = `auxclick beforeinput compositionend compositionstart compositionupdate
  contextmenu copy cut dblclick drag dragend dragenter dragleave dragover dragstart drop keydown
  keypress keyup mouseenter mouseleave mousemove mouseout mouseover paste pointercancel
  pointerenter pointerleave pointermove pointerout pointerover touchcancel touchend touchmove
  touchstart wheel`;

const NEVER_FIRED = `afterprint animationcancel animationend animationiteration animationstart
  beforeprint beforetoggle beforeunload cancel canplay canplaythrough close durationchange ended
  freeze fullscreenchange hashchange languagechange loadeddata loadedmetadata offline online
  pagehide pause play playing popstate ratechange resize resume scroll scrollend
  securitypolicyviolation seeked seeking select selectionchange selectstart slotchange stalled
  storage timeupdate toggle transitioncancel transitionend transitionrun transitionstart unload
  visibilitychange volumechange waiting`;

const ALL = `${FIRED} ${FROM_CLICKS} ${FROM_USERS} ${NEVER_FIRED}`;

module.exports = { ALL, FROM_CLICKS, FROM_USERS, NEVER_FIRED };
