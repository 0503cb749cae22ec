/* Operations, and the back ends that carry them out. Files and streams are written once, on these.
 */
#ifndef LG_BACKEND_H
#define LG_BACKEND_H

#include <stdatomic.h>

#include "io/pool.h"
#include "platform/system.h"

/* The most that one read hands to a stream. */
enum { LG_CHUNK_BYTES = 65536 };

typedef enum lg_op_kind {
  LG_OP_READ,    /* into bytes; with size 0 the back end lends `done` a buffer */
  LG_OP_WRITE,   /* may be short */
  LG_OP_ACCEPT,  /* the result is a descriptor */
  LG_OP_CONNECT, /* waits for what lg_system.connect began */
  LG_OP_OPEN,    /* sets fd, medium and stat */
  LG_OP_STAT,
  LG_OP_CLOSE, /* of a written file, which may block or fail; clears fd */
} lg_op_kind;

/* While it is active, an operation, its descriptor and its bytes must stay where they are. */
typedef struct lg_op {
  lg_pool_item item;
  /* Runs no code of the user's. A read or an accept that is still active will be done again. */
  void (*done)(lg_loop *loop, struct lg_op *op);
  /* Optional: turns the operation into the next of a series, or returns false. It uses nothing
   * but the operation, so that a pool thread can go through a whole series. */
  bool (*advance)(struct lg_op *op);
  int fd, open_flags;
  int result; /* a count or a descriptor, or a negated errno */
  char *bytes;
  size_t size;
  const char *path;
  lg_stat *stat;
  void *backend_data;
  uint8_t kind, medium, backend_state;
  bool active, pooled;
  bool one_at_a_time; /* an accept on a shared socket, or an open when descriptors are few */
  atomic_bool cancelled;
} lg_op;

/* The calls that never wait: the kernel's, or the simulation's. */
typedef struct lg_system {
  /* Returns the result, which may be -EAGAIN. Blocks only on LG_MEDIUM_FILE. */
  int (*attempt)(lg_loop *loop, lg_op *op);
  /* These two return a descriptor. */
  int (*listen)(lg_loop *loop, const lg_address *address, bool reuse_port);
  int (*connect)(lg_loop *loop, const lg_address *address);
  void (*shutdown)(lg_loop *loop, int fd, int how);
  void (*close)(lg_loop *loop, int fd);
  int (*address)(lg_loop *loop, int fd, bool of_peer, lg_address *address);
} lg_system;

typedef struct lg_backend {
  const lg_system *system;
  int (*open)(lg_loop *loop);
  /* Never calls `done` if it fails. */
  int (*submit)(lg_loop *loop, lg_op *op);
  /* Either makes the operation inactive now, or it will be done, perhaps with success. */
  void (*cancel)(lg_loop *loop, lg_op *op);
  /* Optional: the descriptor is about to be closed. */
  void (*forget)(lg_loop *loop, int fd);
  /* As lg_io_poll. */
  int (*poll)(lg_loop *loop, int64_t until_ns);
  /* After everything was cancelled. An operation that stays active is still the kernel's. */
  void (*close)(lg_loop *loop);
} lg_backend;

extern const lg_backend lg_uring_backend, lg_epoll_backend, lg_poll_backend, lg_simulated_backend;

int lg_op_submit(lg_loop *loop, lg_op *op);
void lg_op_cancel(lg_loop *loop, lg_op *op);
/* For back ends: the operation's last result. Goes on with its series, or calls `done`. */
void lg_op_finish(lg_loop *loop, lg_op *op, int result);
/* For back ends: carries out a file operation, and its series, on a thread. */
int lg_op_submit_to_pool(lg_loop *loop, lg_op *op);
void lg_io_close_fd(lg_loop *loop, int fd);

#endif
