const http = require('node:http');
const server = http.createServer((req, res) => {
  const chunks = [];
  req.on('data', (chunk) => chunks.push(chunk)).on('end', () => {
    res.statusCode = 201;
    res.setHeader('X-Method', req.method);
    res.end(Buffer.concat(chunks).toString().toUpperCase());
  });
}).listen(0, '127.0.0.1', () => {
  const options = { hostname: '127.0.0.1', port: server.address().port, path: '/echo', method: 'POST', headers: { 'Content-Type': 'text/plain' } };
  const req = http.request(options, async (res) => {
    console.log(res.statusCode, res.statusMessage, res.headers['x-method']);
    for await (const chunk of res) console.log(String(chunk));
    server.close();
  });
  req.write('hello, ');
  req.end('server');
});
