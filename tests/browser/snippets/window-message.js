window.addEventListener("message", (event) => {
  console.log("message", event.data.n, event.source === window, event.origin === location.origin);
  requestAnimationFrame(() => {
    console.log("frame");
    requestIdleCallback((deadline) => console.log("idle", deadline.didTimeout));
  });
});
const data = { n: 1 };
window.postMessage(data, "*");
data.n = 2;
queueMicrotask(() => console.log("microtask"));
