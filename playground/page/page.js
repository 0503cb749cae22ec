// The playground's page: which program is open, and what the controls do with it.

import { examples, languages } from "../../build/site/manifest.json";
import { draftIn, lastLanguage, save } from "./drafts.js";
import { Editor } from "./editor.js";
import { readLink, writeLink } from "./links.js";
import { scrollToResult, showAnswer, showBusy, showStatus } from "./results.js";
import { Runner } from "./runner.js";
import { share } from "./sharing.js";

const byId = (id) => document.getElementById(id);
const isEmbedded = () => document.body.classList.contains("embedded");
const isPredicting = () => !byId("prediction").hidden;
const isLanguage = (name) => Object.hasOwn(languages, name);

let loadedShare = 0;
let latestRequest = null;
const runner = new Runner((loaded) => {
  loadedShare = loaded ?? 0;
  if (latestRequest) showWaiting();
});
const editor = new Editor(byId("editor"), keep);

function currentProgram() {
  const [language, host, options] = ["language", "host", "options"].map((id) => byId(id).value);
  return { language, source: editor.text, host, options };
}

/** Once the visitor has changed something, a reload must show that and not the link. */
function keep() {
  if (isEmbedded()) return;
  byId("examples").value = "";
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
  if (!save(currentProgram())) showStatus("This browser won't keep the text. Share can.");
}

function showWaiting() {
  if (runner.isReady) showStatus("Running…", 1);
  else showStatus(loadedShare < 1 ? "Loading…" : "Starting…", loadedShare);
}

function stop() {
  latestRequest = null;
  runner.stop();
  showBusy(false);
}

/** Resolves to whether there is a result to look at. */
async function ask(action) {
  const request = { action, ...currentProgram(), prediction: byId("predicted").value };
  const asked = runner.ask(request);
  latestRequest = request;
  showBusy(true);
  showWaiting();
  const answer = await asked;
  if (latestRequest !== request) return false;
  stop();
  showAnswer(answer, action === "check");
  editor.markFailure(editor.text === request.source ? answer.line : null);
  return !answer.error;
}

async function act(action) {
  if (await ask(action)) scrollToResult();
}

function predictFirst() {
  stop();
  showAnswer({}, true);
}

function open({ language, source, host = "", options = "" }) {
  const { hosts, starter } = languages[language];
  stop();
  showAnswer({});
  byId("language").value = language;
  byId("host").replaceChildren(...hosts.map(([name, title]) => new Option(title, name)));
  byId("host").selectedIndex = Math.max(
    hosts.findIndex(([name]) => name === host),
    0,
  );
  byId("compare").disabled = hosts.length < 2;
  byId("options").value = options;
  byId("predicted").value = "";
  const draft = isEmbedded() ? null : draftIn(language);
  editor.open(language, draft?.source ?? source ?? starter, source);
}

const openDraft = (language) => open(draftIn(language) ?? { language });

/** Python can reach this page's origin, so only the visitor starts it. */
function runUnlessPython() {
  if (!languages[byId("language").value].isPython) ask("run");
  else if (location.hash)
    showStatus("Python can reach this site's data. Read the program, then press Run.");
}

function faultIn({ language, source, host, fault }) {
  if (fault) return fault;
  if (!isLanguage(language) || typeof source !== "string") {
    const starts = Object.keys(languages).map((name) => `#${name}=`);
    return `This link holds no program. It must start with one of ${starts.join(" ")}`;
  }
  const names = languages[language].hosts.map(([name]) => name).filter(Boolean);
  if (!host || names.includes(host)) return null;
  return `This link asks for the host "${host}". Here there is: ${names.join(", ")}`;
}

function followLink() {
  const link = readLink(location.hash);
  const fault = link && faultIn(link);
  document.body.classList.toggle("embedded", Boolean(link?.embed));
  if (link && isLanguage(link.language) && typeof link.source === "string") open(link);
  else openDraft(isLanguage(lastLanguage()) ? lastLanguage() : "js");
  if (fault) showAnswer({ error: fault });
  else if (link?.predict) predictFirst();
  else runUnlessPython();
}

function fillMenus() {
  for (const [name, { title }] of Object.entries(languages)) {
    byId("language").append(new Option(title, name));
  }
  const groups = new Map();
  examples.forEach(({ lesson, title }, index) => {
    if (!groups.has(lesson)) {
      groups.set(lesson, Object.assign(document.createElement("optgroup"), { label: lesson }));
    }
    groups.get(lesson).append(new Option(title, index));
  });
  byId("examples").append(...groups.values());
}

fillMenus();
for (const action of ["run", "explore", "compare"]) byId(action).onclick = () => act(action);
byId("predict").onclick = () => {
  predictFirst();
  byId("predicted").focus();
};
byId("prediction").onsubmit = (event) => {
  event.preventDefault();
  act("check");
};
byId("stop").onclick = () => {
  stop();
  showStatus("Stopped.");
};
byId("share").onclick = () => share(currentProgram(), isPredicting());
byId("open").onfocus = byId("open").onpointerdown = () => {
  byId("open").href = writeLink(currentProgram(), ...(isPredicting() ? ["predict"] : []));
};
byId("open").href = ".";
byId("language").onchange = () => {
  openDraft(byId("language").value);
  keep();
};
byId("host").onchange = byId("options").oninput = keep;
byId("options").onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && !ctrlKey && !metaKey) act("run");
};
byId("examples").onchange = () => {
  const example = examples[byId("examples").value];
  if (!example) return;
  open(example);
  // As a link, it survives a reload without taking the place of the visitor's own text.
  history.replaceState(null, "", writeLink(example, ...(example.predict ? ["predict"] : [])));
  if (example.predict) predictFirst();
  else ask("run");
};
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  act(event.target === byId("predicted") ? "check" : "run");
});
addEventListener("hashchange", followLink);
followLink();

// It waits for the first download, which it can then take from the browser's cache.
runner.firstReady.then(() => navigator.serviceWorker?.register("offline.js"));
