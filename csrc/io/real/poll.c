/* The way to wait that every system has: poll on POSIX, and WSAPoll on Windows. */
#include "base/array.h"
#include "io/real/readiness.h"

#ifndef LG_WASM
static int change(lg_readiness *self, int fd, int events) {
  lg_watch *watch = &self->watches[fd];
  if (!watch->registered) {
    lg_poll_entry *fds =
        lg_array_reserve(self->fds, self->fd_count, &self->fd_capacity, sizeof *fds);
    if (!fds) return -ENOMEM;
    self->fds = fds;
    watch->slot = (uint32_t)self->fd_count++;
  }
  self->fds[watch->slot] = (lg_poll_entry){.fd = fd, .wanted = (short)events};
  if (events) return 0;
  lg_poll_entry last = self->fds[--self->fd_count];
  self->fds[watch->slot] = last;
  self->watches[last.fd].slot = watch->slot;
  return 0;
}

static int wait_for_events(lg_loop *loop, lg_readiness *self, int64_t wait_ns) {
  int ready = lg_poll_fds(loop, self->fds, self->fd_count, wait_ns);
  /* Closing a descriptor moves the last entry into its place, where this may miss it. It will still
   * be ready next time. */
  for (size_t i = 0; ready > 0 && i < self->fd_count; i++) {
    if (self->fds[i].ready) lg_readiness_dispatch(loop, self->fds[i].fd, self->fds[i].ready);
  }
  return ready < 0 ? ready : 0;
}

void lg_readiness_use_poll(lg_readiness *self) {
  self->change = change;
  self->wait = wait_for_events;
}

#endif
