#include "io/real/system.h"

#ifndef LG_WASM
#define FILE_RETRY_NS (5 * LG_NS_PER_MS)

static int read_some(lg_loop *loop, lg_op *op) {
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a read on the pool brings its buffer */
  if (!op->size) op->bytes = loop->io->scratch;
  size_t size = op->size ? op->size : LG_CHUNK_BYTES;
  if (op->medium == LG_MEDIUM_SOCKET) return lg_socket_receive(op->fd, op->bytes, size);
  return lg_file_read(op->fd, op->bytes, size);
}

static int attempt_once(lg_loop *loop, lg_op *op) {
  int fd = op->fd;
  switch (op->kind) {
    case LG_OP_READ:
      return read_some(loop, op);
    case LG_OP_WRITE:
      if (op->medium == LG_MEDIUM_SOCKET) return lg_socket_send(fd, op->bytes, op->size);
      return lg_file_write(fd, op->medium, op->bytes, op->size);
    case LG_OP_ACCEPT:
      return lg_socket_accept(fd);
    case LG_OP_READABLE:
      return 0;
    case LG_OP_CONNECT:
      return lg_socket_connect_result(fd);
    case LG_OP_OPEN:
      return lg_op_opened(op, lg_file_open(op->path, op->file_mode));
    case LG_OP_STAT:
      return lg_path_describe(op->path, op->stat);
    default:
      op->fd = -1;
      return lg_fd_close(fd);
  }
}

static int attempt(lg_loop *loop, lg_op *op) {
  int result = 0;
  while ((result = attempt_once(loop, op)) == -EINTR) continue;
  return result;
}

/* A file may be unready too: it has a lease, or it is a device with no data or a named pipe with no
 * reader. Nothing tells when that ends, and a blocking call could not be cancelled. */
static int attempt_until_ready(lg_op *op) {
  for (;; lg_sleep_ns(FILE_RETRY_NS)) {
    int result = attempt(NULL, op);
    if (result != -EAGAIN || op->kind == LG_OP_CLOSE) return result;
    if (atomic_load(&op->cancelled)) return -ECANCELED;
  }
}

/* If the path proves to be a pipe, the rest of the series is left to the back end. */
static void run_series(lg_pool_item *item) {
  lg_op *op = (lg_op *)item;
  do {
    op->result = attempt_until_ready(op);
    op->series_goes_on = op->advance && op->advance(op);
  } while (op->series_goes_on && op->medium == LG_MEDIUM_FILE);
}

static void end_series(lg_loop *loop, lg_pool_item *item) {
  lg_op *op = (lg_op *)item;
  op->active = false;
  if (loop) lg_op_go_on(loop, op, op->series_goes_on);
}

int lg_op_submit_to_pool(lg_loop *loop, lg_op *op) {
  LG_ASSERT(op->medium == LG_MEDIUM_FILE && (op->kind != LG_OP_READ || op->size));
  op->item = (lg_pool_item){.run = run_series, .done = end_series};
  op->pooled = true;
  return lg_pool_submit(loop, &loop->io->file_pool, LG_DEFAULT_POOL_SIZE, &op->item);
}

static int start_listening(lg_loop *loop, const lg_address *address, bool reuse_port) {
  (void)loop;
  return lg_socket_listen(address, reuse_port);
}

static int start_connecting(lg_loop *loop, const lg_address *address) {
  (void)loop;
  return lg_socket_connect(address);
}

static void shut_down(lg_loop *loop, int fd, bool both_ways) {
  (void)loop;
  lg_socket_shut_down(fd, both_ways);
}

static void close_fd(lg_loop *loop, int fd) {
  (void)loop;
  lg_fd_close(fd);
}

static int address_of(lg_loop *loop, int fd, bool of_peer, lg_address *address) {
  (void)loop;
  return lg_socket_address(fd, of_peer, address);
}

const lg_system lg_real_system = {.attempt = attempt,
                                  .listen = start_listening,
                                  .connect = start_connecting,
                                  .shut_down = shut_down,
                                  .close = close_fd,
                                  .address = address_of};
#endif
