/* Operations, and the back ends that carry them out. Files and streams are written once, on these.
 *
 * An operation is one read, write, accept or the like. A back end (io_uring, epoll, poll or the
 * simulation) is given operations, and says later how each one went. A series is several
 * operations on one file that are reported as one, such as open, read, read and close. */
#ifndef LG_BACKEND_H
#define LG_BACKEND_H

#include <limits.h>
#include <stdatomic.h>

#include "base/invariant.h"
#include "io/pool.h"
#include "platform/system.h"

/* One read hands a stream no more than this. */
enum { LG_CHUNK_BYTES = 65536 };
enum { LG_OP_SKIPPED = INT_MIN };

typedef enum lg_op_kind {
  LG_OP_READ,    /* into `bytes`; if `size` is 0, the back end lends `done` a buffer */
  LG_OP_WRITE,   /* may write only a part */
  LG_OP_ACCEPT,  /* gives a descriptor */
  LG_OP_CONNECT, /* waits for the connection that lg_system.connect began */
  LG_OP_OPEN,    /* sets `fd`, `medium` and `stat` */
  LG_OP_STAT,
  LG_OP_CLOSE,    /* of a file, which may block or fail; clears `fd` */
  LG_OP_READABLE, /* only waits until `fd`, which stays its owner's, is readable */
} lg_op_kind;

/* While it is active, an operation, its descriptor and its bytes must stay where they are. */
typedef struct lg_op {
  lg_pool_item item;
  /* Takes the result, and runs no code of the user's. A read or an accept may give many results:
   * it stays active until its last. */
  void (*done)(lg_loop *loop, struct lg_op *op);
  /* For a series: makes the operation into the next one, or returns false at the end. It uses
   * nothing but the operation, so that a pool thread can go through the whole series. */
  bool (*advance)(struct lg_op *op);
  int fd;
  int result; /* what the system call returned, or a negated errno */
  char *bytes;
  size_t size;
  const char *path;
  lg_stat *stat;
  uint8_t kind, medium, file_mode; /* an lg_op_kind, an lg_medium and an lg_file_mode */
  bool active;                     /* it was submitted, and its last result has not come */
  bool pooled;                     /* a pool thread has it, and not the back end */
  bool accepts_one;                /* other processes share the listener, and must get some too */
  bool may_skip; /* a read may give LG_OP_SKIPPED, if the back end knows that bytes are waiting */
  atomic_bool cancelled;

  /* Each of these is private to the file that it names. */
  bool series_goes_on;        /* real/system.c: the pool has handed back an unfinished series */
  uint8_t ring_mode;          /* real/uring.c: how the ring was asked */
  bool opened_alone;          /* real/uring.c: no other file was being read meanwhile */
  struct lg_arrival *arrival; /* simulated/backend.c: its completion to come */
} lg_op;

/* The calls that give their result at once: the operating system's, or the simulation's. */
typedef struct lg_system {
  /* Tries the operation and returns its result, which may be -EAGAIN. Only a file may block. */
  int (*attempt)(lg_loop *loop, lg_op *op);
  /* These two return a descriptor. */
  int (*listen)(lg_loop *loop, const lg_address *address, bool reuse_port);
  int (*connect)(lg_loop *loop, const lg_address *address);
  void (*shut_down)(lg_loop *loop, int fd, bool both_ways);
  void (*close)(lg_loop *loop, int fd);
  int (*address)(lg_loop *loop, int fd, bool of_peer, lg_address *address);
} lg_system;

typedef struct lg_backend {
  const lg_system *system;
  int (*open)(lg_loop *loop);
  /* If this fails, the operation's `done` is not called. */
  int (*submit)(lg_loop *loop, lg_op *op);
  /* Either the operation is inactive on return, or its last result follows, perhaps a success. */
  void (*cancel)(lg_loop *loop, lg_op *op);
  /* Hears that a descriptor is about to be closed. It may be NULL. */
  void (*forget)(lg_loop *loop, int fd);
  /* Does what io.h says of lg_io_poll. */
  int (*poll)(lg_loop *loop, int64_t until_ns);
  /* Comes after everything was cancelled. An operation that stays active is still the kernel's. */
  void (*close)(lg_loop *loop);
} lg_backend;

extern const lg_backend lg_uring_backend, lg_readiness_backend, lg_simulated_backend;

int lg_op_submit(lg_loop *loop, lg_op *op);
void lg_op_cancel(lg_loop *loop, lg_op *op);
void lg_io_close_fd(lg_loop *loop, int fd);

/* ---- For back ends ---- */

/* Takes an operation's last result, and then goes on with its series or calls `done`. */
void lg_op_finish(lg_loop *loop, lg_op *op, int result);
/* The second half of that, for a caller that has run `advance` itself. */
void lg_op_go_on(lg_loop *loop, lg_op *op, bool has_next);
/* Completes an LG_OP_OPEN that gave this descriptor or error, and returns its result. */
int lg_op_opened(lg_op *op, int fd);
/* How long the loop may sleep now if it must wake by until_ns. LG_MAX_WAIT_NS means that it need
 * not wake at all. */
#define LG_MAX_WAIT_NS (86400 * LG_NS_PER_SECOND)
int64_t lg_wait_ns(lg_loop *loop, int64_t until_ns);
/* Calls lg_poll, and tells the binding if that may sleep. */
int lg_poll_fds(lg_loop *loop, lg_poll_entry *entries, size_t count, int64_t wait_ns);

#endif
