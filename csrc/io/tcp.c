/* Connecting, and looking up names. */
#include <string.h>

#include "io/stream.h"

enum { MAX_ADDRESSES = 8 };

/* The addresses of a host, which are tried one after another. While its name is looked up this is
 * the pool's and not the stream's, because a lookup can't be cancelled and may outlive it. */
typedef struct lg_candidates {
  lg_pool_item item;
  lg_stream *stream; /* NULL if that is destroyed during the lookup */
  int count, tried;  /* `count` is a negative error if the lookup failed */
  lg_address addresses[MAX_ADDRESSES];
  uint16_t port;
  char name[];
} candidates;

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
  while (list->tried < list->count && !stream->destroyed) {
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
  candidates *list = (candidates *)item;
  list->count = lg_resolve_host(list->name, list->port, list->addresses, MAX_ADDRESSES);
}

/* The stream takes the addresses over and begins to try them, unless it has gone meanwhile. */
static void lookup_done(lg_loop *loop, lg_pool_item *item) {
  candidates *list = (candidates *)item;
  if (!loop || !list->stream) {
    free(list);
    return;
  }
  list->stream->lookup_stream = NULL;
  list->stream->candidates = list;
  connect_next(list->stream, list->count < 0 ? list->count : 0);
}

static int find_addresses(lg_stream *stream, const char *name, uint16_t port) {
  lg_loop *loop = stream->loop;
  size_t name_size = strlen(name) + 1;
  candidates *list = malloc(sizeof *list + name_size);
  if (!list) return -ENOMEM;
  *list =
      (candidates){.item = {.run = look_up, .done = lookup_done}, .stream = stream, .port = port};
  memcpy(list->name, name, name_size);
  if (loop->clock.is_virtual || lg_is_numeric_host(name)) { /* It is its own address. */
    int status = lg_address_set(list->addresses, name, port);
    list->count = status ? status : 1;
    lookup_done(loop, &list->item);
    return 0;
  }
  int status = lg_pool_submit(loop, &loop->io->work_pool, loop->io->options.pool_size, &list->item);
  if (status) {
    free(list);
  } else {
    stream->lookup_stream = &list->stream;
  }
  return status;
}

int lg_connect(lg_loop *loop, const char *host, uint16_t port, lg_callback callback,
               lg_stream **made) {
  int status = lg_stream_new(loop, &callback, made);
  if (status) return status;
  (*made)->opening = true;
  if ((status = find_addresses(*made, host, port))) lg_stream_opened(*made, status);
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
