const code = `self.onmessage = (e) => { postMessage(e.data.reduce((a, b) => a + b)); };`;
const url = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
const worker = new Worker(url);
worker.onmessage = (event) => {
  console.log("sum", event.data);
  worker.terminate();
  URL.revokeObjectURL(url);
};
worker.postMessage([1, 2, 3]);
console.log("posted", url.startsWith("blob:"));
