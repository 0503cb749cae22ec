const controller = new AbortController();
controller.signal.addEventListener("abort", () => console.log("abort event"));
fetch(new Request("assets/user.json", { signal: controller.signal }))
  .then(() => console.log("arrived"))
  .catch((error) => console.log(error.name));
controller.abort();
Promise.resolve().then(() => console.log("microtask"));
console.log("end");
