// Node's side of bench_tcp.py and bench_files.py: a server that prints its port, or file work that prints CPU ns.
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");

const [style, path, count] = process.argv.slice(2);
const chunk = Buffer.alloc(65536);

const servers = {
  callbacks: (socket) => socket.on("data", (data) => socket.write(data)),
  async await(socket) {
    for await (const data of socket) if (!socket.write(data)) await once(socket, "drain");
  },
  async source(socket) {
    for (let i = 0; i < 16384; i++) if (!socket.write(chunk)) await once(socket, "drain");
    socket.end();
  },
};

const each = (call) =>
  new Promise((resolve) => {
    const results = [];
    for (let i = 0; i < count; i++) {
      call(`${path}/${i}`, (error, result) => {
        if (error) throw error;
        if (results.push(result) === Number(count)) resolve();
      });
    }
  });

const fileWork = {
  read: () => each(fs.readFile),
  size: () => each((name, done) => fs.readFile(name, (error, data) => done(error, data?.length))),
  stat: () => each(fs.stat),
  write: () => each((name, done) => fs.writeFile(name, chunk.subarray(0, 4096), done)),
  async sequence() {
    for (let i = 0; i < count; i++) await new Promise((done) => fs.readFile(`${path}/${i}`, done));
  },
  stream: () => once(fs.createReadStream(path).resume(), "end"),
};

async function time(work) {
  let best = Infinity;
  for (let round = 0; round < 4; round++) {
    const before = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(before);
    best = Math.min(best, ((user + system) * 1000) / count);
  }
  console.log(best);
}

if (style in servers) {
  const server = net.createServer({ noDelay: true }, servers[style]);
  server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }, () => {
    console.log(String(server.address().port));
  });
} else {
  time(fileWork[style]);
}
