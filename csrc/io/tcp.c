/* Listening, connecting and looking up names. */
#include <netdb.h>
#include <string.h>

#include "io/real/system.h"
#include "io/stream.h"

enum { MAX_ADDRESSES = 8 };

typedef struct candidates {
  size_t count, tried;
  lg_address addresses[MAX_ADDRESSES];
} candidates;

/* Apart from its stream, because a lookup can't be cancelled and may outlive it. */
typedef struct lookup {
  lg_pool_item item;
  lg_stream *stream; /* NULL once that is destroyed */
  int status;
  uint16_t port;
  candidates found;
  char name[];
} lookup;

static int set_address(lg_address *address, const char *host, uint16_t port) {
  size_t size = strlen(host) + 1;
  if (size > sizeof address->host) return -ENAMETOOLONG;
  memcpy(address->host, host, size);
  address->port = port;
  return 0;
}

static void end_connecting(lg_stream *stream, int status) {
  free(stream->opener);
  stream->opener = NULL;
  lg_stream_opened(stream, status);
}

static void connect_done(lg_loop *loop, lg_op *op);

/* `status` is why the address before failed. */
static void connect_next(lg_stream *stream, int status) {
  lg_loop *loop = stream->loop;
  candidates *list = stream->opener;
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
  struct addrinfo *first = NULL;
  int error = getaddrinfo(self->name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &first);
  self->status = error == EAI_SYSTEM && errno ? -errno : LG_ENONAME;
  if (error) return;
  candidates *found = &self->found;
  for (struct addrinfo *info = first; info && found->count < MAX_ADDRESSES; info = info->ai_next) {
    lg_address *address = &found->addresses[found->count];
    found->count += !lg_address_from(info->ai_addr, info->ai_addrlen, address);
    address->port = self->port;
  }
  freeaddrinfo(first);
}

static void lookup_done(lg_loop *loop, lg_pool_item *item) {
  lookup *self = (lookup *)item;
  if (loop && self->stream) {
    self->stream->backlink = NULL;
    *(candidates *)self->stream->opener = self->found;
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
    stream->backlink = &self->stream;
  }
  return status;
}

int lg_connect(lg_loop *loop, const char *host, uint16_t port, lg_callback callback,
               lg_stream **made) {
  int status = lg_stream_new(loop, &callback, made);
  if (status) return status;
  lg_stream *stream = *made;
  stream->opening = true;
  candidates *list = stream->opener = calloc(1, sizeof *list);
  if (!list) {
    status = -ENOMEM;
  } else if (!loop->clock.is_virtual && !lg_is_numeric_host(host)) {
    status = start_lookup(stream, host, port);
  } else if (!(status = set_address(&list->addresses[list->count++], host, port))) {
    connect_next(stream, 0);
  }
  if (status) end_connecting(stream, status);
  lg_stream_update(stream);
  return 0;
}

static void become_listener(lg_stream *listener, int fd, bool shared) {
  listener->fd = fd;
  listener->listening = listener->ending = listener->output_ended = true;
  listener->shared = shared;
  lg_stream_update(listener);
}

int lg_listen(lg_loop *loop, const char *host, uint16_t port, bool reuse_port, lg_callback callback,
              lg_stream **made) {
  lg_address address;
  if (!host || !strcmp(host, "localhost")) host = "127.0.0.1";
  int fd = lg_is_numeric_host(host) ? set_address(&address, host, port) : LG_ENONAME;
  if (!fd) fd = lg_io_start(loop);
  if (!fd) fd = loop->io->backend->system->listen(loop, &address, reuse_port);
  if (fd < 0) return lg_refuse(loop, &callback, fd);
  int status = lg_stream_new(loop, &callback, made);
  if (status) {
    lg_io_close_fd(loop, fd);
  } else {
    become_listener(*made, fd, false);
  }
  return status;
}

int lg_listen_on(lg_loop *loop, int fd, lg_callback callback, lg_stream **made) {
  int status = loop->clock.is_virtual ? -ENOTSUP : lg_adopt_listener(fd);
  if (status) return lg_refuse(loop, &callback, status);
  if (!(status = lg_stream_new(loop, &callback, made))) become_listener(*made, fd, true);
  return status;
}

int lg_stream_accept(lg_stream *listener, lg_callback callback, lg_stream **made) {
  if (listener->offered_fd < 0) return lg_refuse(listener->loop, &callback, -EAGAIN);
  int status = lg_stream_new(listener->loop, &callback, made);
  if (status) return status;
  (*made)->fd = listener->offered_fd;
  listener->offered_fd = -1;
  lg_stream_update(*made);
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
