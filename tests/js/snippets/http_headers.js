const http = require("http");

function tryHeaders(message) {
  message.setHeader("X-One", 1).appendHeader("x-one", "2").setHeader("X-Gone", "soon");
  message.removeHeader("x-gone");
  console.log(message.getHeaders()["x-one"], message.getHeaderNames().includes("x-gone"));
  for (const field of [["a b", "c"], ["a", "b\nc"], ["a"]]) {
    try {
      message.setHeader(...field);
    } catch (error) {
      console.log(error.code);
    }
  }
  return message;
}

const server = http.createServer((request, response) => {
  console.log("asked with", request.headers["x-one"]);
  tryHeaders(response).end();
});
server.listen(0, "127.0.0.1", () => {
  const options = { host: "127.0.0.1", port: server.address().port };
  const request = http.request(options, (response) => {
    console.log("answered with", response.headers["x-one"], response.headers["x-gone"]);
    response.resume();
    server.close();
  });
  tryHeaders(request).end();
});
