/* Sleeping, with only the mailbox to watch. */
#include "io/io.h"

#include <limits.h>
#include <poll.h>

#include "core/loop.h"

int lg_io_open(lg_loop *loop, const lg_options *options) {
  (void)loop, (void)options;
  return 0;
}

int lg_io_poll(lg_loop *loop, int64_t until_ns) {
  if (!until_ns) return 0;
  if (loop->clock.is_virtual) {
    if (until_ns != LG_NEVER) loop->clock.now_ns = until_ns;
    return 0;
  }
  struct pollfd wake = {.fd = lg_mailbox_fd(&loop->mailbox), .events = POLLIN};
  if (wake.fd < 0) return wake.fd;
  int64_t wait_ns = until_ns - lg_clock_now(&loop->clock);
  if (wait_ns <= 0 || atomic_load(&loop->mailbox.has_letters)) return 0;
  int64_t wait_ms = (wait_ns - 1) / LG_NS_PER_MS + 1;
  loop->binding.before_wait(loop);
  int ready = poll(&wake, 1, wait_ms > INT_MAX ? INT_MAX : (int)wait_ms);
  loop->binding.after_wait(loop);
  if (ready > 0) lg_mailbox_drain_fd(&loop->mailbox);
  return 0;
}

int lg_io_visit(lg_loop *loop, lg_visitor visit, void *state) {
  (void)loop, (void)visit, (void)state;
  return 0;
}

void lg_io_close(lg_loop *loop) { (void)loop; }
