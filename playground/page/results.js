// Shows what the worker answered, and what it is doing.

const byId = (id) => document.getElementById(id);

export function showStatus(message, share) {
  if (byId("message").textContent !== message) byId("message").textContent = message;
  byId("progress").hidden = share === undefined;
  if (share < 1) byId("progress").value = share;
  else byId("progress").removeAttribute("value");
}

function showPlayer(page) {
  // A new frame each time: another page in the old one would add to the Back button's history.
  const frame = byId("player").cloneNode();
  frame.srcdoc = page ?? "";
  frame.hidden = !page;
  byId("player").replaceWith(frame);
}

export function showAnswer({ error, output, player, report, note }, isPredicting = false) {
  showStatus(note ?? "");
  byId("error").hidden = !error;
  byId("error").textContent = error ?? "";
  byId("printed").hidden = !output;
  byId("output").textContent = output ?? "";
  byId("report").hidden = !report;
  byId("report").innerHTML = report ?? ""; // loopglass has escaped the program's text in it.
  byId("prediction").hidden = !isPredicting;
  byId("welcome").hidden = Boolean(player || report || isPredicting);
  showPlayer(player);
}

export function showBusy(isBusy) {
  byId("result").ariaBusy = isBusy;
  if (!isBusy && document.activeElement === byId("stop")) byId("run").focus();
  byId("stop").disabled = !isBusy;
}

/** On a narrow screen the result is below the editor. */
export function scrollToResult() {
  const isBelow = byId("result").offsetTop > byId("program").offsetTop;
  if (isBelow) scrollTo({ top: byId("actions").offsetTop - 8 });
}
