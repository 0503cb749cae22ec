// Node's modules. Each part waits for the one before, so that there is no race.
const { EventEmitter, once } = require("node:events");
const fs = require("fs");
const timers = require("timers/promises");
const { promisify } = require("util");
const log = console.log;

async function events() {
  const bus = new (class Bus extends EventEmitter {})();
  bus.once("a", function (...values) { log(this === bus, values) }).prependListener("a", () => log("first"));
  log(bus.emit("a", 1, 2), bus.listenerCount("a"), bus.emit("b"), bus.eventNames());
  try { bus.emit("error", new Error("unheard")) } catch (error) { log(error.message) }
  setImmediate(() => bus.emit("ready", 3));
  log(await once(bus, "ready"));
  const target = new EventTarget();
  const listener = (event) => log(event.type, event.detail, event.target === target);
  target.addEventListener("ping", listener);
  target.dispatchEvent(new CustomEvent("ping", { detail: { n: 1 } }));
  target.removeEventListener("ping", listener);
  target.dispatchEvent(new Event("ping"));
}

async function time() {
  const timer = setTimeout(function (a, b) { log(this === timer, a, b) }, 1, "a", "b");
  log(timer.hasRef(), timer.unref().hasRef(), timer.ref() === timer);
  clearTimeout(+setTimeout(log, 1, "never"));
  try { setTimeout(log("called at once"), 0) } catch (error) { log(error.code) }
  log(await timers.setTimeout(20, "slept"), await timers.setImmediate("soon"), await promisify(setTimeout)(1, "promisified"));
  let beats = 0;
  for await (const beat of timers.setInterval(2, "beat")) if (++beats === 3) break; else log(beat);
  const controller = new AbortController();
  controller.signal.onabort = (event) => log(event.type, controller.signal.reason);
  const sleep = timers.setTimeout(1000, "never", { signal: controller.signal });
  controller.abort("enough");
  await sleep.catch((error) => log(error.name, error.cause));
  log(AbortSignal.abort().reason.name, AbortSignal.any([controller.signal]).aborted);
}

async function files() {
  await fs.promises.writeFile("note.txt", "héllo");
  await promisify(fs.appendFile)("note.txt", Buffer.from(" world"));
  log(await fs.promises.readFile("note.txt", "utf8"), await fs.promises.readFile("note.txt"));
  log(fs.readFileSync("note.txt", "utf8"), fs.readFileSync("note.txt").length);
  try { fs.readFileSync("missing.txt") } catch (error) { log(error.message) }
  const stat = await fs.promises.stat("note.txt");
  log(stat.size, stat.isFile(), stat.isDirectory());
  await new Promise((done) => fs.readFile("missing.txt", (error, data) => done(log(error.code, error.message, data))));
  const copy = fs.createReadStream("note.txt").pipe(fs.createWriteStream("copy.txt"));
  await once(copy, "close");
  for await (const chunk of fs.createReadStream("copy.txt", "utf8")) log("chunk", chunk);
}

async function web() {
  const server = require("http").createServer((request, response) => {
    let body = "";
    request.on("data", (chunk) => { body += chunk }).on("end", () => {
      const { pathname, searchParams } = new URL(request.url, "http://localhost");
      response.writeHead(201, { "Content-Type": "application/json" });
      response.end(JSON.stringify([request.method, pathname, searchParams.get("q"), request.headers["x-name"], body]));
    });
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const url = `http://127.0.0.1:${server.address().port}/echo?q=a+b`;
  const response = await fetch(url, { method: "POST", headers: { "X-Name": "n" }, body: "é" });
  log(response.status, response.ok, response.headers.get("content-type"), await response.json());
  await new Promise((closed) => server.close(closed));
  await fetch(url).catch((error) => log(error.name));
}

async function sockets() {
  const net = require("net");
  const server = net.createServer((socket) => socket.pipe(socket)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const client = net.connect(server.address().port, "127.0.0.1", () => client.end("échø"));
  client.setEncoding("utf8").on("data", log).on("end", () => log("end"));
  log(await once(client, "close"));
  await new Promise((closed) => server.close(closed));
}

process.on("exit", (code) => log("exit", code));
events().then(time).then(files).then(web).then(sockets).then(() => {
  setTimeout(log, 1, "never");
  try { process.exit(0) } finally { log("never") }
});
