#include "core/loop.h"

int64_t lg_now_ns(lg_loop *loop) { return lg_clock_now(&loop->clock); }

int64_t lg_clock_read_for(lg_loop *loop, int64_t due_ns) {
  lg_clock *clock = &loop->clock;
  if (loop->chooser.planned) {
    int64_t least_ms = (due_ns - clock->now_ns - 1) / LG_NS_PER_MS + 1;
    clock->now_ns += lg_choose_slip(loop, LG_CHOICE_SLIP, least_ms) * LG_NS_PER_MS;
  }
  return lg_clock_now(clock);
}

int64_t lg_clock_read(lg_loop *loop) { return lg_clock_read_for(loop, 0); }

void lg_clock_sleep_until(lg_loop *loop, int64_t until_ns) {
  lg_clock *clock = &loop->clock;
  while (clock->now_ns < until_ns && lg_clock_now(clock) < until_ns) {
    struct timespec pause = {.tv_nsec = (long)(until_ns - clock->now_ns)};
    loop->binding.before_wait(loop);
    nanosleep(&pause, NULL);
    loop->binding.after_wait(loop);
  }
}
