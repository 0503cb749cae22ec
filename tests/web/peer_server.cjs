// Node's server, for our fetch. It prints its port, and ends when its input does.
const http = require("node:http");
const zlib = require("node:zlib");

const server = http.createServer((request, response) => {
  if (request.url === "/moved") {
    response.writeHead(307, { location: "/echo" }).end();
  } else if (request.url === "/port") {
    response.end(String(request.socket.remotePort));
  } else {
    response.setHeader("content-encoding", "gzip");
    request.pipe(zlib.createGzip({ level: 1 })).pipe(response);
  }
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.resume().on("end", () => process.exit());
