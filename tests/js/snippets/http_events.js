const http = require('http');
const server = http.createServer((req, res) => {
  const { host, ...headers } = req.headers;
  if (req.url === '/drop') return res.destroy();
  if (req.url === '/slow') return;
  if (req.url === '/head') res.setHeader('content-length', 27);
  if (req.url === '/last') res.setHeader('connection', 'close');
  req.resume().on('end', () => res.end(JSON.stringify(headers)));
});
function ask(path, options, act) {
  return new Promise((resolve) => {
    const req = http.request({ host: '127.0.0.1', port: server.address().port, path, ...options });
    for (const event of ['finish', 'timeout', 'error', 'close']) req.on(event, (error) => console.log(path, event, error?.code));
    req.on('response', (res) => {
      for (const event of ['data', 'end', 'close']) res.on(event, (data) => console.log(path, 'response', event, `${data}`));
    });
    req.on('close', () => setTimeout(resolve));
    act(req);
  });
}
server.listen(0, '127.0.0.1', async () => {
  await ask('/get', { auth: 'a:b' }, (req) => req.end());
  await ask('/whole', { method: 'PUT' }, (req) => req.end('é'));
  await ask('/pieces', { method: 'POST' }, (req) => { req.write('a'); setTimeout(() => req.end('b'), 5); });
  await ask('/head', { method: 'HEAD' }, (req) => req.end());
  await ask('/last', {}, (req) => req.end());
  await ask('/drop', {}, (req) => req.end());
  await ask('/slow', { timeout: 200 }, (req) => req.on('timeout', () => req.destroy()).end());
  await ask('/early', { signal: AbortSignal.abort() }, (req) => req.end());
  server.close();
  server.closeAllConnections();
});
