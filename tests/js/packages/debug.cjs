const { format } = require("node:util");
const debug = require("debug");

debug.inspectOpts.hideDate = true;
debug.log = (...parts) => console.log(format(...parts));
debug.enable("app:*,-app:quiet");
const [log, quiet] = [debug("app:main"), debug("app:quiet")];
log("starts with %o and %d", { list: [1] }, 2);
quiet("never shown");
setTimeout(() => log.extend("timer")("fired %j", { late: true }));
Promise.resolve().then(() => log("promise %s", log.enabled));
console.log(quiet.enabled, debug.disable.length);
