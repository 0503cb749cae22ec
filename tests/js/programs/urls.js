const http = require("node:http");

const INPUTS = [
  ["HTTP://Example.COM:80/a/../b c?x=é#h"],
  ["http://u:p@h/"],
  ["//a//b", "http://h"],
  ["b//c", "http://h/a/"],
  ["https://bücher.example:443\\a\\b?q='\"`{}#`"],
  ["http://0x7f.1/"],
  ["http://[0:0::1]:81/%2e%2E/x"],
  ["file:///C|/a/../b"],
  ["mailto:a@b"],
  ["nope"],
  ["http://a b/"],
  ["/x", "nope"],
];
for (const input of INPUTS) {
  try {
    const { href, origin, host, port, pathname, search, hash } = new URL(...input);
    console.log(href, origin, host, port, pathname, search, hash);
  } catch (error) {
    console.log(error.name, error.code, URL.canParse(...input), URL.parse(...input));
  }
}

const url = new URL("http://me@h/?b=1&a=%zz+x&b=2");
const { searchParams } = url;
searchParams.append("c d", "é&~*");
searchParams.set("b", 3);
searchParams.sort();
url.port = 8080;
url.pathname = "a b";
url.protocol = "https";
console.log(url);
url.search = "only=1&only=2";
searchParams.delete("only", "1");
console.log(searchParams, searchParams.size, [...searchParams.keys()], JSON.stringify(url));
console.log(`${new URLSearchParams({ a: 1, b: [2, 3] })}`, new URLSearchParams("?").size);

const headers = new Headers([
  ["b", " 1 "],
  ["Set-Cookie", "x=1"],
  ["set-cookie", "y=2"],
  ["a", "2"],
]);
console.log([...headers], headers.getSetCookie());

const blob = new Blob(["é", new Uint8Array([97]), new Blob([1])], { type: "Text/X" });
console.log(blob, blob.slice(-2).size);

const server = http.createServer((request, response) => {
  const pieces = [];
  request.on("data", (piece) => pieces.push(piece));
  request.on("end", () => response.end(`${request.headers["content-type"]} ${pieces.join("")}`));
});
server.listen(0, "127.0.0.1", async () => {
  for (const body of ["text", blob, searchParams, new Uint16Array([0x6968]), { a: 1 }, 7]) {
    const address = `http://127.0.0.1:${server.address().port}`;
    const response = await fetch(address, { method: "POST", body });
    console.log(await (await response.blob()).text());
  }
  server.close();
});
