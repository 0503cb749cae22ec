const http = require('http');
const server = http.createServer((req, res) => {
  res.writeHead(200, { 'Content-Type': 'application/json' });
  res.end(JSON.stringify({ path: req.url }));
});
server.listen(0, () => {
  http.get(`http://localhost:${server.address().port}/users?id=1`, (res) => {
    console.log(res.statusCode, res.headers['content-type']);
    let body = '';
    res.setEncoding('utf8');
    res.on('data', (chunk) => (body += chunk));
    res.on('end', () => {
      console.log(JSON.parse(body));
      server.close(() => console.log('closed'));
    });
  }).on('error', (err) => console.log('failed', err.message));
});
