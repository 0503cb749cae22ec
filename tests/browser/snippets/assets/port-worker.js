onmessage = (event) => {
  const [port] = event.ports;
  port.onmessage = ({ data }) => port.postMessage(`${event.data}: ${data * 2}`);
};
