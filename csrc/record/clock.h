/* The one source of time: the system's monotonic clock, or a counter. */
#ifndef LG_CLOCK_H
#define LG_CLOCK_H

#include <time.h>

#include "loopglass.h"

#define LG_NS_PER_SECOND INT64_C(1000000000)
#define LG_MAX_TIME_NS (LG_MAX_TIME_MS * LG_NS_PER_MS)

typedef struct lg_clock {
  bool is_virtual;
  int64_t origin_ns;
  int64_t now_ns;   /* on the real clock, the latest reading */
  int64_t *work_ns; /* while simulated work runs: lg_block adds to this, and the clock stands */
  /* Under a plan: the completion of this moment may have come as late as that. 0 for no slack. */
  int64_t slack_from_ns, slack_until_ns;
} lg_clock;

static inline int64_t earlier(int64_t a_ns, int64_t b_ns) { return a_ns < b_ns ? a_ns : b_ns; }
static inline int64_t later(int64_t a_ns, int64_t b_ns) { return a_ns > b_ns ? a_ns : b_ns; }

/* Rounds to the nearest. `ms` is not negative. */
static inline int64_t lg_ns_from_ms(double ms) {
  const double half = 0.5;
  return (int64_t)(ms * (double)LG_NS_PER_MS + half);
}

static inline int64_t lg_system_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * LG_NS_PER_SECOND + time.tv_nsec;
}

static inline int64_t lg_clock_now(lg_clock *clock) {
  if (!clock->is_virtual) clock->now_ns = lg_system_ns() - clock->origin_ns;
  return clock->now_ns;
}

/* A reading that decides an order. Virtual time may slip before it, if the plan allows. */
int64_t lg_clock_read(lg_loop *loop);
/* One that only asks whether due_ns has come. A slip that falls short of it is left for later. */
int64_t lg_clock_read_for(lg_loop *loop, int64_t due_ns);
/* Before a timer starts, if there is slack. */
void lg_clock_use_slack(lg_loop *loop, bool is_node, int64_t delay_ns);
/* Real clock only, and only for less than a millisecond: nothing can wake it. */
void lg_clock_sleep_until(lg_loop *loop, int64_t until_ns);

#endif
