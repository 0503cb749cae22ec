// A listener that throws ends the round of reports, and the rest of it is never reported.
process.on("uncaughtException", (error) => console.log("uncaught", error));
process.on("unhandledRejection", (reason) => {
  console.log("unhandled", reason);
  throw "from the listener";
});
process.on("rejectionHandled", (promise) => console.log("handled late", promises.indexOf(promise)));
const promises = [Promise.reject("first"), Promise.reject("second")];
setTimeout(() => {
  for (const promise of promises) promise.catch((reason) => console.log("caught", reason));
}, 100);
