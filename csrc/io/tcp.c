/* Connecting, and looking up names. */
#include <string.h>

#include "io/stream.h"

enum { MAX_ADDRESSES = 8 };

/* The addresses of a host, which are tried in turn. */
typedef struct lg_candidates {
  size_t count, tried;
  lg_address addresses[MAX_ADDRESSES];
} candidates;

/* This is no part of its stream, because a lookup can't be cancelled and may outlive it. */
typedef struct lookup {
  lg_pool_item item;
  lg_stream *stream; /* NULL once that is destroyed */
  int status;
  uint16_t port;
  candidates found;
  char name[];
} lookup;

int lg_address_set(lg_address *address, const char *host, uint16_t port) {
  size_t size = strlen(host) + 1;
  if (size > sizeof address->host) return -ENAMETOOLONG;
  memcpy(address->host, host, size);
  address->port = port;
  return 0;
}

static void end_connecting(lg_stream *stream, int status) {
  free(stream->candidates);
  stream->candidates = NULL;
  lg_stream_opened(stream, status);
}

static void connect_done(lg_loop *loop, lg_op *op);

/* `status` says why the previous address failed. The stream fails with it if none is left. */
static void connect_next(lg_stream *stream, int status) {
  lg_loop *loop = stream->loop;
  candidates *list = stream->candidates;
  while (list && list->tried < list->count && !stream->destroyed) {
    if (stream->fd >= 0) lg_io_close_fd(loop, stream->fd);
    status = loop->io->backend->system->connect(loop, &list->addresses[list->tried++]);
    stream->fd = status < 0 ? -1 : status;
    if (status < 0) continue;
    stream->output.kind = LG_OP_CONNECT;
    stream->output.fd = stream->fd;
    stream->output.done = connect_done;
    if (!(status = lg_op_submit(loop, &stream->output))) return;
  }
  end_connecting(stream, stream->destroyed ? 0 : status);
}

static void connect_done(lg_loop *loop, lg_op *op) {
  (void)loop;
  lg_stream *stream = LG_CONTAINER(op, lg_stream, output);
  if (op->result < 0) {
    connect_next(stream, op->result);
  } else {
    end_connecting(stream, 0);
  }
}

static void look_up(lg_pool_item *item) {
  lookup *self = (lookup *)item;
  int count = lg_resolve_host(self->name, self->port, self->found.addresses, MAX_ADDRESSES);
  self->status = count < 0 ? count : 0;
  self->found.count = count < 0 ? 0 : (size_t)count;
}

static void lookup_done(lg_loop *loop, lg_pool_item *item) {
  lookup *self = (lookup *)item;
  if (loop && self->stream) {
    self->stream->lookup_stream = NULL;
    *self->stream->candidates = self->found;
    connect_next(self->stream, self->status);
  }
  free(self);
}

static int start_lookup(lg_stream *stream, const char *name, uint16_t port) {
  lg_io *io = stream->loop->io;
  size_t name_size = strlen(name) + 1;
  lookup *self = malloc(sizeof *self + name_size);
  if (!self) return -ENOMEM;
  *self = (lookup){.item = {.run = look_up, .done = lookup_done}, .stream = stream, .port = port};
  memcpy(self->name, name, name_size);
  int status = lg_pool_submit(stream->loop, &io->work_pool, io->options.pool_size, &self->item);
  if (status) {
    free(self);
  } else {
    stream->lookup_stream = &self->stream;
  }
  return status;
}

int lg_connect(lg_loop *loop, const char *host, uint16_t port, lg_callback callback,
               lg_stream **made) {
  int status = lg_stream_new(loop, &callback, made);
  if (status) return status;
  lg_stream *stream = *made;
  stream->opening = true;
  candidates *list = stream->candidates = calloc(1, sizeof *list);
  if (!list) {
    status = -ENOMEM;
  } else if (!loop->clock.is_virtual && !lg_is_numeric_host(host)) {
    status = start_lookup(stream, host, port);
  } else if (!(status = lg_address_set(&list->addresses[list->count++], host, port))) {
    connect_next(stream, 0);
  }
  if (status) end_connecting(stream, status);
  lg_stream_update(stream);
  return 0;
}

int lg_stream_address(lg_stream *stream, bool of_peer, lg_address *address) {
  lg_loop *loop = stream->loop;
  int status = lg_check(loop);
  if (status) return status;
  if (stream->medium != LG_MEDIUM_SOCKET) return -ENOTSOCK;
  if (stream->fd < 0 || stream->destroyed) return -ENOTCONN;
  return loop->io->backend->system->address(loop, stream->fd, of_peer, address);
}
