// The Share dialog.

import { writeLink } from "./links.js";

const byId = (id) => document.getElementById(id);

async function copy(button) {
  const field = byId(button.dataset.copies);
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Press Ctrl+C"; // A page served without TLS has no clipboard.
    field.focus();
  }
}

export function share(program, asksForPrediction) {
  function fill() {
    const switches = byId("asks").checked ? ["predict"] : [];
    const source = writeLink(program, ...switches, "embed").replaceAll("&", "&amp;");
    byId("link").value = writeLink(program, ...switches);
    byId("frame").value =
      `<iframe src="${source}" title="loopglass" allow="fullscreen" ` +
      `style="width: 100%; height: 720px; border: 0"></iframe>`;
    for (const button of document.querySelectorAll("[data-copies]")) {
      button.textContent = "Copy";
      button.onclick = () => copy(button);
    }
  }
  byId("asks").checked = asksForPrediction;
  byId("asks").onchange = fill;
  fill();
  byId("sharing").showModal();
}
