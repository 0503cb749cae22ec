/* The plain POSIX calls under the real back ends. */
#ifndef LG_SYSTEM_H
#define LG_SYSTEM_H

#include <poll.h>
#include <sys/socket.h>

#include "io/backend.h"

/* One read or write moves no more, so that its count fits an int. */
#define LG_MAX_TRANSFER_BYTES ((size_t)1 << 30)

extern const lg_system lg_real_system;

static inline size_t lg_op_size(const lg_op *op) {
  return op->size < LG_MAX_TRANSFER_BYTES ? op->size : LG_MAX_TRANSFER_BYTES;
}

static inline bool lg_op_writes(const lg_op *op) {
  return op->kind == LG_OP_WRITE || op->kind == LG_OP_CONNECT;
}

/* With these, opening a named pipe never waits for its other end. */
int lg_open_flags(const lg_op *op);
/* Completes an LG_OP_OPEN that gave this descriptor, and returns its result. */
int lg_op_opened(lg_op *op, int fd);
/* Each makes the descriptor non-blocking. The first returns its open flags. */
int lg_adopt_fd(int fd, lg_medium *medium);
int lg_adopt_listener(int fd);

bool lg_is_numeric_host(const char *host);
int lg_address_from(const struct sockaddr *raw, socklen_t size, lg_address *address);

/* How long a back end may sleep now: 0, or up to a day. */
int64_t lg_wait_ns(lg_loop *loop, int64_t until_ns);
/* poll(2), with the binding told if it may sleep. An interruption counts as nothing ready. */
int lg_poll_fds(lg_loop *loop, struct pollfd *fds, size_t count, int64_t wait_ns);

#endif
