/* Synchronous work: it moves the virtual clock, or spins on the real one. */
#include "core/loop.h"

/* A real block() looks for Ctrl-C this often. */
#define SPIN_SLICE_NS (10 * LG_NS_PER_MS)

static int spin_until(lg_loop *loop, int64_t until_ns) {
  int64_t origin_ns = loop->clock.origin_ns;
  for (int64_t now_ns; (now_ns = lg_clock_now(&loop->clock)) < until_ns;) {
    int64_t slice_end_ns = until_ns - now_ns > SPIN_SLICE_NS ? now_ns + SPIN_SLICE_NS : until_ns;
    loop->binding.before_wait(loop);
    while (lg_monotonic_ns() - origin_ns < slice_end_ns) continue;
    loop->binding.after_wait(loop);
    if (loop->binding.interrupted(loop)) return -EINTR;
  }
  return 0;
}

int lg_block(lg_loop *loop, double duration_ms) {
  int status = lg_check(loop);
  if (status) return status;
  if (!(duration_ms >= 0)) return -EINVAL;
  if (duration_ms > (double)LG_MAX_TIME_MS) return -EOVERFLOW;
  int64_t until_ns = lg_clock_now(&loop->clock) + lg_ns_from_ms(duration_ms);
  if (until_ns > LG_MAX_TIME_NS) return -EOVERFLOW;
  if (!loop->clock.is_virtual) return spin_until(loop, until_ns);
  return lg_clock_spend(loop, lg_ns_from_ms(duration_ms));
}
