/* The back end that waits until a descriptor is ready, with epoll or with poll, and then makes the
 * plain system call. */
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
  /* Waits that long at most, and calls lg_readiness_dispatch for each descriptor that is ready. */
  int (*wait)(lg_loop *loop, struct lg_readiness *self, int64_t wait_ns);
  int epoll_fd;       /* -1 under poll */
  lg_poll_entry *fds; /* NULL under epoll */
  size_t fd_count, fd_capacity;
} lg_readiness;

/* These set `change` and `wait`. */
int lg_readiness_use_epoll(lg_readiness *self);
void lg_readiness_use_poll(lg_readiness *self);
void lg_readiness_dispatch(lg_loop *loop, int fd, int events);

#endif
