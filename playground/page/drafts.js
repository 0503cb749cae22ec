// What the visitor wrote, one program for each language, kept in the browser.

const KEY = `loopglass ${new URL(".", location.href).pathname}`;

function stored() {
  try {
    return JSON.parse(localStorage.getItem(KEY)) ?? {};
  } catch {
    return {}; // The browser keeps nothing for this site. save() will say so.
  }
}

const drafts = stored();

export const lastLanguage = () => drafts.language;
export const draftIn = (language) => drafts[language];

/** False if the browser won't keep it past this visit. */
export function save(program) {
  const change = { language: program.language, [program.language]: program };
  // Another tab may have saved another language meanwhile.
  Object.assign(drafts, stored(), change);
  try {
    localStorage.setItem(KEY, JSON.stringify(drafts));
    return true;
  } catch {
    return false;
  }
}
