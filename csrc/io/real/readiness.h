/* What the epoll and poll back ends share. Both wait until a descriptor is ready, and then make
 * the plain system call. */
#ifndef LG_READINESS_H
#define LG_READINESS_H

#include "io/real/system.h"

/* A watch is what waits on one descriptor. */
typedef struct lg_watch {
  lg_op *reader, *writer;
  int next_changed;    /* the next descriptor whose watch has changed, or -1 */
  uint32_t slot;       /* its place in lg_readiness.fds */
  uint16_t registered; /* LG_READABLE and LG_WRITABLE, as the system was last told */
  bool changed;
} lg_watch;

typedef struct lg_readiness {
  lg_watch *watches; /* by descriptor */
  size_t watch_count, registered_count;
  int first_changed;
  /* Tells the system what to watch for. With no `events`, it removes the descriptor. */
  int (*change)(struct lg_readiness *self, int fd, int events);
  int epoll_fd;       /* -1 under poll */
  lg_poll_entry *fds; /* NULL under epoll */
  size_t fd_count, fd_capacity;
} lg_readiness;

/* Starts from a copy of `initial`, which has `change` and `epoll_fd` set, and watches the mailbox.
 */
int lg_readiness_open(lg_loop *loop, const lg_readiness *initial);
int lg_readiness_submit(lg_loop *loop, lg_op *op);
void lg_readiness_cancel(lg_loop *loop, lg_op *op);
void lg_readiness_forget(lg_loop *loop, int fd);
/* Tells the system of the watches that have changed since the last wait. Returns how long to wait.
 */
int64_t lg_readiness_prepare(lg_loop *loop, int64_t until_ns);
void lg_readiness_dispatch(lg_loop *loop, int fd, int events);
void lg_readiness_close(lg_loop *loop);

/* With only the mailbox to watch, a poll that doesn't wait needs no system call. */
static inline bool lg_readiness_is_idle(const lg_readiness *self, int64_t wait_ns) {
  return !wait_ns && self->registered_count == 0;
}

#endif
