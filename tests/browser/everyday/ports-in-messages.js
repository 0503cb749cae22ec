const [outer, inner] = [new MessageChannel(), new MessageChannel()];
outer.port2.onmessage = ({ data, ports }) => {
  console.log(ports.length, data.reply === ports[0]);
  data.reply.postMessage("answer");
};
inner.port1.onmessage = ({ data }) => {
  console.log(data);
  const code = `importScripts("${location.origin}/assets/blocking.js");
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => port1.postMessage(greet(data));
    postMessage(null, [port2]);`;
  new Worker(URL.createObjectURL(new Blob([code]))).onmessage = ({ ports: [port] }) => {
    port.onmessage = ({ data }) => console.log(data);
    port.postMessage("page");
  };
};
outer.port1.postMessage({ reply: inner.port2 }, [inner.port2]);
