/* Simulated I/O completes as early as it can. Its "slack" is how much later it could have done so
 * with nothing else running first. That matters only if its callback sets a timer, which would then
 * be due later too. So the plan chooses at that point, with one option for each place that the new
 * timer can take among the others. */
#include "core/host.h"

enum { MAX_TIMERS_LOOKED_AT = 256 };

void lg_clock_use_slack(lg_loop *loop, int64_t delay_ns) {
  lg_clock *clock = &loop->clock;
  int64_t latest_ns = clock->slack_until_ns;
  bool has_lapsed = clock->slack_from_ns != clock->now_ns;
  lg_clock_allow_slack(loop, 0);
  if (has_lapsed) return;
  int64_t wake_ns = loop->host->next_due_ns(loop, -1);
  if (latest_ns >= wake_ns) latest_ns = wake_ns - 1;
  if (latest_ns > loop->limits.deadline_ns) latest_ns = loop->limits.deadline_ns;

  uint32_t options = 1;
  int64_t soonest_ns = clock->now_ns + delay_ns;
  for (int64_t due_ns = soonest_ns; options < MAX_TIMERS_LOOKED_AT; options++) {
    due_ns = loop->host->next_due_ns(loop, due_ns);
    if (due_ns == LG_NEVER || due_ns - delay_ns > latest_ns) break;
  }
  int64_t due_ns = soonest_ns;
  for (uint32_t passed = lg_choose(loop, LG_CHOICE_LATENCY, options); passed; passed--) {
    due_ns = loop->host->next_due_ns(loop, due_ns);
  }
  lg_clock_advance(loop, due_ns - delay_ns);
}
