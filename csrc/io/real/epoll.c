/* Waiting with epoll, for Linux where io_uring is refused. */
#include "io/real/readiness.h"

#ifdef LG_LINUX
#include <sys/epoll.h>

enum { MAX_EVENTS = 1024 };

_Static_assert(+EPOLLIN == LG_READABLE && +EPOLLOUT == LG_WRITABLE,
               "the two share their event bits");

static int change(lg_readiness *self, int fd, int events) {
  int action = self->watches[fd].registered ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
  struct epoll_event event = {.events = (uint32_t)events, .data.fd = fd};
  return epoll_ctl(self->epoll_fd, events ? action : EPOLL_CTL_DEL, fd, &event) ? -errno : 0;
}

static int wait_for_events(lg_loop *loop, lg_readiness *self, int64_t wait_ns) {
  /* epoll counts whole milliseconds, so a shorter wait polls the epoll descriptor itself. */
  int wait_ms = wait_ns == LG_MAX_WAIT_NS ? -1 : (int)(wait_ns / LG_NS_PER_MS);
  if (wait_ns && !wait_ms) {
    int ready = lg_poll_fds(loop, &(lg_poll_entry){self->epoll_fd, LG_READABLE, 0}, 1, wait_ns);
    if (ready <= 0) return ready;
  }
  struct epoll_event events[MAX_EVENTS];
  if (wait_ms) loop->binding.before_wait(loop);
  int count = epoll_wait(self->epoll_fd, events, MAX_EVENTS, wait_ms);
  int status = count < 0 && errno != EINTR ? -errno : 0;
  if (wait_ms) loop->binding.after_wait(loop);
  for (int i = 0; i < count; i++) {
    lg_readiness_dispatch(loop, events[i].data.fd, (int)events[i].events);
  }
  return status;
}

int lg_readiness_use_epoll(lg_readiness *self) {
  self->change = change;
  self->wait = wait_for_events;
  self->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
  return self->epoll_fd < 0 ? -errno : 0;
}

#endif
