// Carries a cluster's connections between the primary, which accepts them, and a worker.
//
// Each side has a socket for a connection, and passes on what happens to it in messages. A socket
// pauses after each piece until the other side has written it, so that nothing piles up.

class Tunnels {
  #sockets = new Map(); // by the connection's number
  #post;

  constructor(post) {
    this.#post = post;
  }

  add(id, socket) {
    this.#sockets.set(id, socket);
    socket.on("data", (bytes) => {
      socket.pause();
      this.#post("tunnel", id, "data", bytes.toBase64());
    });
    socket.on("end", () => this.#post("tunnel", id, "end"));
    socket.on("error", () => this.#post("tunnel", id, "error")); // The other side's peer sees it.
    socket.on("close", () => this.#sockets.delete(id));
  }

  hear(id, event, base64) {
    const socket = this.#sockets.get(id);
    if (event === "data")
      socket?.write(base64, "base64", () => this.#post("tunnel", id, "written"));
    else if (event === "written") socket?.resume();
    else if (event === "end") socket?.end();
    else socket?.destroy();
  }

  closeAll() {
    for (const socket of this.#sockets.values()) socket.destroySoon();
  }
}

module.exports = { Tunnels };
