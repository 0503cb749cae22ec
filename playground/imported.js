// Answers some requests under Pyodide, and prints each module's file that it took.

import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [packages, extractDir, requests] = process.argv.slice(2);
const pyodide = await loadPyodide();
pyodide.unpackArchive(new Uint8Array(readFileSync(packages)), "zip", { extractDir });
const answer = pyodide.pyimport("in_browser.answers").answer_json;
for (const request of JSON.parse(requests)) {
  const { error } = JSON.parse(answer(JSON.stringify(request)));
  if (error) throw new Error(`${request.action} fails for ${request.language}: ${error}`);
}
console.log(
  pyodide.runPython(`
    import sys
    "\\n".join(getattr(module, "__file__", None) or "" for module in list(sys.modules.values()))
  `),
);
