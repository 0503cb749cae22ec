// Node's side of http_servers.py.
const text = "Hello, world!";
const large = Buffer.alloc(1 << 20);
const type = "text/plain; charset=utf-8";

const server = require("node:http").createServer((request, response) => {
  if (request.url === "/large") return response.end(large);
  response.setHeader("content-type", type);
  if (request.url === "/headers") {
    response.setHeader("cache-control", "no-store").setHeader("x-to", request.headers.host);
  }
  response.end(text);
});
server.listen(0, "127.0.0.1", 4096, () => console.log(server.address().port));
