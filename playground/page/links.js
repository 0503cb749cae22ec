// A program in a link's fragment: #js=SOURCE&host=HOST&options=FLAGS&predict&embed

// A link written by hand may have `a && b`, `i++` and `n % 2` in it, so URLSearchParams won't do.
const NEXT_SETTING = /&(?=(?:host|options)=|(?:predict|embed)(?:&|$))/;
const MAX_LENGTH = 1_000_000;
const ESCAPES = /(?:%[\da-f]{2})+/gi;

function decode(text) {
  return text.replace(ESCAPES, (escapes) => {
    const bytes = Uint8Array.from(escapes.slice(1).split("%"), (hex) => Number.parseInt(hex, 16));
    return new TextDecoder().decode(bytes);
  });
}

/** Brackets and quotes are escaped too, since chat programs and Markdown end a link at them. */
function encode(text) {
  const escaped = (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text.toWellFormed()).replace(/[!'()*]|\.$/g, escaped);
}

/** What the fragment holds, unchecked, or null if it is empty. */
export function readLink(fragment) {
  if (fragment.length <= 1) return null;
  if (fragment.length > MAX_LENGTH) {
    return { fault: `This link has over ${MAX_LENGTH.toLocaleString("en-US")} characters.` };
  }
  const [[language, source], ...settings] = fragment
    .slice(1)
    .split(NEXT_SETTING)
    .map((part) => {
      const [name, ...value] = part.split("=");
      return [name, value.length ? decode(value.join("=")) : true];
    });
  return { language, source, ...Object.fromEntries(settings) };
}

export function writeLink({ language, source, host, options }, ...switches) {
  const parts = [`${language}=${encode(source)}`];
  if (host) parts.push(`host=${host}`);
  if (options) parts.push(`options=${encode(options)}`);
  return `${location.href.split("#")[0]}#${[...parts, ...switches].join("&")}`;
}
