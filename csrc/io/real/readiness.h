/* What epoll and poll share: wait until a descriptor is ready, then make the plain call. */
#ifndef LG_READINESS_H
#define LG_READINESS_H

#include "io/real/system.h"
#include "io/state.h"

typedef struct lg_watch {
  lg_op *reader, *writer;
  int next_changed;    /* a descriptor, or -1 */
  uint32_t slot;       /* poll's */
  uint16_t registered; /* POLLIN and POLLOUT, as the system knows them */
  bool changed;
} lg_watch;

typedef struct lg_readiness {
  lg_watch *watches; /* by descriptor */
  size_t watch_count, registered_count;
  int first_changed;
  /* Tells the system. `events` is 0 to remove the descriptor. */
  int (*change)(struct lg_readiness *self, int fd, int events);
  int epoll_fd;
  struct pollfd *fds;
  size_t fd_count, fd_capacity;
} lg_readiness;

/* Takes a state with `change` and its own members set, and watches the mailbox. */
int lg_readiness_open(lg_loop *loop, const lg_readiness *initial);
int lg_readiness_submit(lg_loop *loop, lg_op *op);
void lg_readiness_cancel(lg_loop *loop, lg_op *op);
void lg_readiness_forget(lg_loop *loop, int fd);
/* Before waiting: passes on the changes that have lasted. Returns how long to wait. */
int64_t lg_readiness_prepare(lg_loop *loop, int64_t until_ns);
void lg_readiness_dispatch(lg_loop *loop, int fd, int events);
void lg_readiness_close(lg_loop *loop);

/* With only the mailbox to watch, a poll that doesn't wait needs no system call. */
static inline bool lg_readiness_is_idle(const lg_readiness *self, int64_t wait_ns) {
  return !wait_ns && self->registered_count == 0;
}

#endif
