const worker = new Worker("assets/port-worker.js");
const { port1, port2 } = new MessageChannel();
worker.postMessage("double", [port2]);
port1.onmessage = (event) => {
  console.log(event.data);
  worker.terminate();
};
port1.postMessage(21);
console.log("waiting");
