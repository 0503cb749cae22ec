// The Web Worker: it loads Pyodide and loopglass, and hands each request to answers.py.

import { downloadBytes, pyodideInfo, sitePackages } from "../../build/site/manifest.json";

const plainFetch = fetch;
let loadedBytes = 0;

async function count(response) {
  const reader = response.body.getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    loadedBytes += chunk.value.length;
    postMessage({ loaded: loadedBytes / downloadBytes });
  }
}

function cannotStart(error) {
  postMessage({ broken: `The playground can't start: ${error.message}` });
}

async function download(url) {
  const response = await plainFetch(url).catch(() => Response.error());
  if (!response.ok) throw new Error(`${url} didn't load (status ${response.status})`);
  count(response.clone()).catch(cannotStart);
  // Not every web server knows this type, without which a browser won't compile the file.
  const headers = { "Content-Type": "application/wasm" };
  const isMislabelled =
    url.endsWith(".wasm") && response.headers.get("Content-Type") !== headers["Content-Type"];
  return isMislabelled ? new Response(response.body, { headers }) : response;
}

async function start() {
  // Pyodide reports no progress, and only logs a failed download. So its files are fetched here.
  const files = ["pyodide.asm.wasm", "python_stdlib.zip"];
  const downloads = new Map(files.map((name) => [name, download(`pyodide/${name}`)]));
  const packages = download("packages.zip").then((response) => response.arrayBuffer());
  await Promise.all(downloads.values());
  self.fetch = (url) => downloads.get(String(url).split("/").at(-1));
  importScripts("pyodide/pyodide.js", "pyodide/pyodide.asm.js");
  const pyodide = await loadPyodide({
    indexURL: new URL("pyodide/", location.href).href,
    lockFileContents: { info: pyodideInfo, packages: {} },
  });
  self.fetch = plainFetch;
  pyodide.unpackArchive(await packages, "zip", { extractDir: sitePackages });
  return pyodide.pyimport("in_browser.answers").answer_json;
}

function describeCrash(error) {
  const isTooDeep = /call stack|recursion/i.test(error.message);
  return isTooDeep
    ? "The program's calls went deeper than this browser's stack allows."
    : `Python stopped, and will start afresh: ${error.message}`;
}

start().then((answer) => {
  self.onmessage = async ({ data }) => {
    try {
      // A simulated worker needs a stack of its own, which Python has only if it is entered so.
      const text = JSON.stringify(data);
      const json = await (WebAssembly.Suspending ? answer.callPromising(text) : answer(text));
      postMessage({ answer: JSON.parse(json) });
    } catch (error) {
      postMessage({ broken: describeCrash(error) });
    }
  };
  postMessage({ ready: true });
}, cannotStart);
