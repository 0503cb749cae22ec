/* TCP in memory. There is one machine, so a port alone finds a listener. */
#include <stdio.h>
#include <string.h>

#include "io/simulated/simulation.h"

enum {
  BUFFER_BYTES = 4 * LG_CHUNK_BYTES, /* A writer waits once this much is on its way or unread. */
  FIRST_PORT = 49152,
};

/* A listener, or one end of a connection. */
typedef struct lg_simulated_socket {
  lg_link link; /* in lg_simulation.listeners, if it listens */
  struct lg_simulated_socket *peer;
  lg_address address, peer_address;
  const lg_stated_latency *latency;
  lg_op *reader, *writer;
  lg_arrival *incoming; /* the channel of the segments that are on their way here */
  lg_link received;
  size_t unread_bytes; /* on their way here, or received and not read */
  size_t lost_bytes; /* written after the peer closed: they fill the buffer until the reset comes */
  bool reuse_port, sent_end, reset;
  bool broken; /* there was no memory for something that was sent here */
} endpoint;

/* A segment is what one read or accept will give: bytes, the end, an error or a connection. */
typedef struct segment {
  lg_link link;
  endpoint *to;
  int result;
  char bytes[];
} segment;

static endpoint *endpoint_at(const lg_loop *loop, int fd) {
  return lg_descriptor_at(loop, fd)->socket;
}

static int new_endpoint(lg_loop *loop, const lg_address *address,
                        const lg_stated_latency *latency) {
  endpoint *self = calloc(1, sizeof *self);
  if (!self) return -ENOMEM;
  self->address = *address;
  self->latency = latency;
  lg_list_init(&self->received);
  int fd = lg_descriptor_new(loop, (lg_descriptor){.socket = self, .latency = latency});
  if (fd < 0) free(self);
  return fd;
}

static endpoint *listener_on(const lg_loop *loop, uint16_t port) {
  LG_LIST_EACH(link, &lg_simulation_of(loop)->listeners) {
    if (((endpoint *)link)->address.port == port) return (endpoint *)link;
  }
  return NULL;
}

/* Returns 0 if every port is taken. */
static uint16_t free_port(const lg_loop *loop) {
  uint16_t *port = &lg_simulation_of(loop)->last_port;
  for (int tried = FIRST_PORT; tried <= UINT16_MAX; tried++) {
    if (++*port < FIRST_PORT) *port = FIRST_PORT;
    if (!listener_on(loop, *port)) return *port;
  }
  return 0;
}

int lg_simulated_listen(lg_loop *loop, const lg_address *wanted, bool reuse_port) {
  lg_address address = *wanted;
  const endpoint *other = listener_on(loop, address.port);
  if (!address.port) address.port = free_port(loop);
  if (!address.port || (other && !(reuse_port && other->reuse_port))) return -EADDRINUSE;
  int fd = new_endpoint(loop, &address, NULL);
  if (fd < 0) return fd;
  endpoint_at(loop, fd)->reuse_port = reuse_port;
  lg_list_push(&lg_simulation_of(loop)->listeners, &endpoint_at(loop, fd)->link);
  return fd;
}

int lg_simulated_connect(lg_loop *loop, const lg_address *address) {
  char name[sizeof address->host + sizeof ":65535"];
  (void)snprintf(name, sizeof name, "%s:%u", address->host, (unsigned)address->port);
  lg_address own = {.host = "127.0.0.1", .port = free_port(loop)};
  if (strchr(address->host, ':')) memcpy(own.host, "::1", sizeof "::1");
  int fd = new_endpoint(loop, &own, lg_simulated_latency(loop, name));
  if (fd < 0) return fd;
  own.port = address->port;
  endpoint_at(loop, fd)->peer_address = own;
  return fd;
}

int lg_simulated_address(lg_loop *loop, int fd, bool of_peer, lg_address *address) {
  const endpoint *self = endpoint_at(loop, fd);
  *address = of_peer ? self->peer_address : self->address;
  return address->port ? 0 : -ENOTCONN;
}

static void resume_writer(lg_loop *loop, endpoint *self) {
  lg_op *op = self ? self->writer : NULL;
  if (!op) return;
  self->writer = NULL;
  int result = lg_simulated_socket_attempt(loop, op);
  if (result == -EAGAIN) {
    self->writer = op;
  } else {
    lg_op_finish(loop, op, result);
  }
}

/* A reader gets one segment after another, and stays active until the end or an error. */
static void serve_reader(lg_loop *loop, endpoint *self) {
  for (lg_op *op; (op = self->reader) && !lg_list_empty(&self->received);) {
    segment *first = (segment *)lg_list_pop(&self->received);
    op->result = first->result;
    op->bytes = first->bytes;
    if (op->kind == LG_OP_READ && first->result > 0) {
      self->unread_bytes -= (size_t)first->result;
    } else if (op->kind == LG_OP_READ) {
      op->active = false;
      self->reader = NULL;
    }
    op->done(loop, op);
    free(first);
  }
  lg_op *op = self->broken ? self->reader : NULL;
  if (!op) return;
  self->reader = NULL;
  lg_op_finish(loop, op, -ENOMEM);
}

static void segment_arrives(lg_loop *loop, lg_arrival *arrival) {
  segment *sent = arrival->subject;
  endpoint *self = sent->to;
  if (!loop) {
    free(sent);
    return;
  }
  self->reset |= sent->result < 0;
  lg_list_push(&self->received, &sent->link);
  serve_reader(loop, self);
  resume_writer(loop, self->reset ? self : self->peer);
}

static segment *new_segment(endpoint *to, int result, const char *bytes) {
  segment *made = malloc(sizeof *made + (bytes ? (size_t)result : 0));
  if (!made) return NULL;
  *made = (segment){.to = to, .result = result};
  if (bytes) memcpy(made->bytes, bytes, (size_t)result);
  return made;
}

/* Sends `result` bytes. Without `bytes`, it sends the end (0) or an error. */
static void transmit(lg_loop *loop, endpoint *to, int result, const char *bytes) {
  if (!to || to->broken || loop->io->closing) return;
  segment *sent = new_segment(to, result, bytes);
  lg_window window = lg_window_for(loop, to->latency);
  if (sent && lg_arrival_new(loop, window, &to->incoming, segment_arrives, sent)) return;
  free(sent);
  to->broken = true;
  serve_reader(loop, to);
  resume_writer(loop, to);
}

static int write_some(lg_loop *loop, endpoint *self, const lg_op *op) {
  if (self->broken) return -ENOMEM;
  if (self->reset) return -EPIPE;
  endpoint *peer = self->peer;
  size_t room = BUFFER_BYTES - (peer ? peer->unread_bytes : self->lost_bytes);
  size_t size = op->size < room ? op->size : room;
  if (!size) return -EAGAIN;
  if (!peer) {
    self->lost_bytes += size;
    transmit(loop, self, -ECONNRESET, NULL);
    return (int)size;
  }
  peer->unread_bytes += size;
  for (size_t sent = 0; sent < size; sent += LG_CHUNK_BYTES) {
    size_t part = size - sent < LG_CHUNK_BYTES ? size - sent : LG_CHUNK_BYTES;
    transmit(loop, peer, (int)part, op->bytes + sent);
  }
  return (int)size;
}

static int reach_listener(lg_loop *loop, endpoint *self) {
  endpoint *listener = listener_on(loop, self->peer_address.port);
  if (!listener) return -ECONNREFUSED;
  int fd = new_endpoint(loop, &self->peer_address, self->latency);
  if (fd < 0) return fd;
  segment *accepted = new_segment(listener, fd, NULL);
  if (!accepted) {
    lg_io_close_fd(loop, fd);
    return -ENOMEM;
  }
  self->peer = endpoint_at(loop, fd);
  self->peer->peer = self;
  self->peer->peer_address = self->address;
  lg_list_push(&listener->received, &accepted->link);
  serve_reader(loop, listener);
  /* Listeners that share a port get its connections in rotation. */
  lg_list_move(&lg_simulation_of(loop)->listeners, &listener->link);
  return 0;
}

int lg_simulated_socket_attempt(lg_loop *loop, lg_op *op) {
  endpoint *self = endpoint_at(loop, op->fd);
  return op->kind == LG_OP_CONNECT ? reach_listener(loop, self) : write_some(loop, self, op);
}

/* A write is submitted only after an attempt has filled the peer's buffer, so it just waits. */
void lg_simulated_socket_submit(lg_loop *loop, lg_op *op) {
  endpoint *self = endpoint_at(loop, op->fd);
  if (op->kind == LG_OP_WRITE) {
    LG_ASSERT(!self->writer);
    self->writer = op;
    return;
  }
  LG_ASSERT(!self->reader);
  self->reader = op;
  serve_reader(loop, self);
  resume_writer(loop, self->peer);
}

void lg_simulated_socket_cancel(lg_loop *loop, lg_op *op) {
  endpoint *self = endpoint_at(loop, op->fd);
  *(op->kind == LG_OP_WRITE ? &self->writer : &self->reader) = NULL;
}

void lg_simulated_shut_down(lg_loop *loop, int fd, bool both_ways) {
  (void)both_ways;
  endpoint *self = endpoint_at(loop, fd);
  self->sent_end = true;
  transmit(loop, self->peer, 0, NULL);
}

/* As in TCP, closing with bytes unread resets the connection. */
void lg_simulated_socket_close(lg_loop *loop, endpoint *self) {
  bool listens = self->link.next;
  if (listens) lg_list_remove(&self->link);
  if (self->peer) self->peer->peer = NULL;
  if (self->unread_bytes || !self->sent_end) {
    transmit(loop, self->peer, self->unread_bytes ? -ECONNRESET : 0, NULL);
  }
  while (self->incoming) {
    free(self->incoming->subject);
    lg_arrival_cancel(loop, self->incoming);
  }
  LG_LIST_EACH(link, &self->received) {
    if (listens && !loop->io->closing) lg_io_close_fd(loop, ((segment *)link)->result);
  }
  lg_list_free(&self->received);
  free(self);
}
