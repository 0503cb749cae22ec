const http = require('http');
const server = http.createServer().listen(0, '127.0.0.1', () => {
  const { port } = server.address();
  server.close(() => {
    const req = http.get({ host: '127.0.0.1', port }, () => console.log('never'));
    req.on('error', (err) => console.log('error', err.code));
    req.on('close', () => console.log('close'));
  });
});
