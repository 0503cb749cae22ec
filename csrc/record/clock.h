/* The one source of time: the system's monotonic clock, or a counter. Only this file and clock.c
 * write it. Virtual time passes by waiting (lg_clock_advance) or by work (lg_clock_spend). */
#ifndef LG_CLOCK_H
#define LG_CLOCK_H

#include "loopglass.h"
#include "platform/platform.h"

#define LG_NS_PER_SECOND INT64_C(1000000000)
#define LG_MAX_TIME_NS (LG_MAX_TIME_MS * LG_NS_PER_MS)

/* One kind of cost, in one run. */
typedef struct lg_cost_account {
  int64_t unrecorded_ns; /* usual time that is in no event yet */
  uint32_t percent;
} lg_cost_account;

typedef struct lg_clock {
  bool is_virtual;
  int64_t origin_ns;
  int64_t now_ns;   /* on the real clock, the latest reading */
  int64_t *work_ns; /* while simulated work runs: lg_block adds to this, and the clock stands */
  /* The slack, which slack.c explains, of the I/O that completed last. Its end is 0 for none. */
  int64_t slack_from_ns, slack_until_ns;
  lg_costs costs;
  lg_cost_account accounts[LG_COST_KINDS];
} lg_clock;

static inline int64_t earlier(int64_t a_ns, int64_t b_ns) { return a_ns < b_ns ? a_ns : b_ns; }
static inline int64_t later(int64_t a_ns, int64_t b_ns) { return a_ns > b_ns ? a_ns : b_ns; }

/* Rounds to the nearest. `ms` is not negative. */
static inline int64_t lg_ns_from_ms(double ms) {
  const double half = 0.5;
  return (int64_t)(ms * (double)LG_NS_PER_MS + half);
}

static inline int64_t lg_clock_now(lg_clock *clock) {
  if (!clock->is_virtual) clock->now_ns = lg_monotonic_ns() - clock->origin_ns;
  return clock->now_ns;
}

/* The loop has waited until then. A virtual clock never goes back. */
void lg_clock_advance(lg_loop *loop, int64_t until_ns);
/* The loop is busy for that long on the virtual clock, while simulated workers catch up. */
int lg_clock_spend(lg_loop *loop, int64_t duration_ns);
/* Runs simulated work of another thread. The clock stands, and this gives the time spent. */
int64_t lg_clock_run_aside(lg_loop *loop, void (*run)(void *), void *argument);
/* The completion that has just come could have come as late as until_ns. */
void lg_clock_allow_slack(lg_loop *loop, int64_t until_ns);

/* A reading that decides an order. Virtual time may slip before it, if the plan allows. */
int64_t lg_clock_read(lg_loop *loop);
/* One that only asks whether due_ns has come. A slip that falls short of it is left for later. */
int64_t lg_clock_read_for(lg_loop *loop, int64_t due_ns);
/* Before a timer starts: lets the plan say how late in its slack that completion really came. */
void lg_clock_use_slack(lg_loop *loop, int64_t delay_ns);
/* Real clock only, and only for less than a millisecond: nothing can wake it. */
void lg_clock_sleep_until(lg_loop *loop, int64_t until_ns);

#endif
