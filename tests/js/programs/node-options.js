// Arguments and options of Node's functions. Each part waits for the one before.
const assert = require("node:assert");
const { AsyncLocalStorage, AsyncResource } = require("node:async_hooks");
const events = require("node:events");
const fs = require("node:fs");
const timers = require("node:timers/promises");
const util = require("node:util");
const { EventEmitter, once } = events;
const log = console.log;
const failure = async (action) => { try { await action(); log("no error") } catch (error) { log(error.name, error.code) } };

async function emitters() {
  const bus = new EventEmitter(), twice = () => log("twice");
  bus.on("removeListener", (event, listener) => log("removed", event, (listener.listener ?? listener).name));
  bus.on("a", twice).on("a", function between() { log("between") }).prependOnceListener("a", twice);
  log(bus.listenerCount("a", twice), bus.rawListeners("a")[0].listener === twice);
  bus.off("a", twice).emit("a");
  log(bus.removeAllListeners().eventNames(), bus.setMaxListeners(1).getMaxListeners());
  process.removeAllListeners("warning");
  bus.on("b", twice).on("b", twice);
  const [warning] = await once(process, "warning");
  log(warning.name, warning.count, warning.message);
  await failure(() => bus.setMaxListeners(-1));
  await failure(() => once(bus, "c", { signal: AbortSignal.abort() }));
  await failure(() => once(bus, "c", { signal: 1 }));
  setImmediate(() => ["n", "n", "over", "n"].forEach((event, index) => bus.emit(event, index)));
  for await (const heard of events.on(bus, "n", { close: ["over"] })) log(heard);
  const controller = new AbortController();
  setImmediate(() => controller.abort());
  await failure(async () => { for await (const _ of events.on(bus, "n", controller)); });
  log(bus.listenerCount("n"), bus.listenerCount("error"));
  util.deprecate(() => {}, "old", "DEP_X")();
  log((await once(process, "warning")).map(({ name, code }) => [name, code]));
}

async function signals() {
  const [outer, inner] = [new AbortController(), new AbortController()];
  outer.signal.addEventListener("abort", () => log("never"), { signal: inner.signal });
  outer.signal.addEventListener("abort", (event) => log(event instanceof Event, event.isTrusted));
  inner.abort();
  outer.abort(null);
  log(outer.signal.reason, inner.signal.reason.message, inner, `${inner.signal}`);
  const timeout = AbortSignal.timeout(1);
  await timers.setTimeout(5);
  log(timeout.reason.name, timeout.reason.message);
  await failure(() => new AbortSignal());
  await failure(() => AbortSignal.timeout("1"));
  await failure(() => timers.setTimeout("1"));
  await failure(() => timers.setImmediate(1, { ref: 1 }));
  const target = new EventTarget();
  target.addEventListener("x", (event) => event.preventDefault(), { passive: true });
  log(target.dispatchEvent(new Event("x", { cancelable: true })), new Event("x", { composed: true }).composed);
  const bytes = new Uint8Array(8), copy = structuredClone([bytes.subarray(2), new DataView(bytes.buffer), Object(1n)]);
  log(copy[0].buffer === copy[1].buffer, copy[0].byteOffset, copy[2]);
}

async function files() {
  const { promises } = fs;
  await promises.writeFile("options.txt", "6869", "hex");
  await promises.writeFile("options.txt", new Uint16Array([0x2121]), { flag: "a" });
  log(await promises.readFile(Buffer.from("options.txt"), { encoding: "base64" }));
  const stat = await promises.stat("options.txt");
  log(stat.size, stat.nlink, stat.isSymbolicLink(), Math.abs(stat.mtime - Date.now()) < 9000, stat.ctime instanceof Date);
  await failure(() => promises.readFile("options.txt", { signal: AbortSignal.abort() }));
  await failure(() => promises.readFile("options.txt", "klingon"));
  await failure(() => promises.writeFile("options.txt", 7));
  await promises.readFile(".").catch((error) => log(error.message, error.syscall));
  const sink = fs.createWriteStream("options.txt", { encoding: "hex" });
  await once(sink.end("e282ac2061"), "close");
  for await (const text of fs.createReadStream("options.txt", { encoding: "utf8", highWaterMark: 2 })) log([text]);
  for await (const bytes of fs.createReadStream("options.txt", { start: 3, end: 3 })) log(bytes, sink.bytesWritten);
  await failure(() => once(fs.createReadStream("options.txt", { signal: AbortSignal.abort() }), "close"));
  await once(fs.createReadStream("options.txt", { highWaterMark: 2 }).on("end", () => log()).on("data", (bytes) => process.stdout.write(bytes)), "close");
}

async function servers() {
  const net = require("node:net");
  const server = require("node:http").createServer((request, response) => {
    response.setHeader("X-A", ["1", "2"]).appendHeader("X-B", "3").removeHeader("x-b");
    log(response.getHeaderNames(), request.socket.remoteAddress, response.headersSent);
    response.writeHead(404, ["x-c", "4"]).end(new TextEncoder().encode("gone"));
    try { response.setHeader("late", "1") } catch (error) { log(error.code) }
  }).listen(0, "127.0.0.1");
  log(server.address());
  await once(server, "listening");
  const { port } = server.address();
  await failure(() => once(net.createServer().listen(port, "127.0.0.1"), "listening"));
  const { statusText, headers, body } = await fetch(`http://127.0.0.1:${port}`).then(async (response) => ({ statusText: response.statusText, headers: response.headers, body: await response.text() }));
  log(statusText, headers.get("x-a"), headers.get("x-c"), headers.get("transfer-encoding"), body);
  await new Promise((closed) => server.close(closed));
  const [error] = await once(net.connect(port, "127.0.0.1"), "error");
  log(error.message.replace(port, "PORT"), error.syscall, error.address);
  // More than the system takes at once: the write's callback waits for the reader.
  let received = 0;
  const sink = net.createServer((socket) => setTimeout(() => socket.on("data", (bytes) => { received += bytes.length }), 5));
  await once(sink.listen(0, "127.0.0.1"), "listening");
  const client = net.connect(sink.address().port, "127.0.0.1");
  log(client.write(Buffer.alloc(6e6), () => client.destroy()), client.readyState);
  await once(client, "close");
  await new Promise((closed) => sink.close(closed));
  log(received);
}

async function contexts() {
  const storage = new AsyncLocalStorage({ defaultValue: "none" });
  const where = (name) => log(name, storage.getStore());
  let bound;
  await storage.run("mine", async () => {
    bound = AsyncResource.bind(where);
    storage.exit(where, "exit");
    await new Promise((done) => fs.stat(".", () => done(where("file"))));
    await new Promise((done) => process.nextTick(() => done(where("tick"))));
    await new Promise((done) => setImmediate(() => done(where("immediate"))));
  });
  where("after");
  bound("bound");
}

async function assertions() {
  await assert.rejects(async () => { throw new TypeError("a") }, { name: "TypeError", message: /a/ });
  await failure(() => assert.rejects(Promise.resolve()));
  await failure(() => assert.throws(() => { throw new Error("a") }, new Error("b")));
  await failure(() => assert.deepStrictEqual(new Error("a", { cause: 1 }), new Error("a", { cause: 2 })));
  try { assert.strictEqual(1, 2) } catch (error) { log(error.message, error.actual, error.expected, error.operator) }
  log([1234567.8916, -1000, 0.5, 10n ** 7n, new Date(2020, 0, 4, 0, 5)].map((value) => value.toLocaleString("en-US")));
  log(["b", "A", "é", "a", "Z", "f", "e", "a b", "10", "ab"].sort((a, b) => a.localeCompare(b)).join());
  process.env.NUMBER = 1;
  log(process.env.NUMBER === "1", require("node:tty").isatty(99), process.stderr.fd, process.hrtime(process.hrtime())[0]);
}

emitters().then(signals).then(files).then(servers).then(contexts).then(assertions);
