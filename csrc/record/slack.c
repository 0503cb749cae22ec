/* A completion that came at once could as well have come later in the loop's sleep. That shows
 * only if its callback sets a timer, so the moment is chosen then: there is one option for each
 * place that the new timer can take among the others. */
#include "core/loop.h"

enum { MAX_TIMERS_LOOKED_AT = 256 };

/* The earliest due time after after_ns, or LG_NEVER. */
static int64_t next_due_ns(const lg_loop *loop, bool is_node, int64_t after_ns) {
  int64_t next_ns = LG_NEVER;
  for (size_t i = 0; i < lg_timer_lists_count(&loop->timers); i++) {
    const lg_timer_list *list = lg_timer_lists_at(&loop->timers, i);
    int looked_at = 0;
    LG_LIST_EACH(link, &list->timers) {
      int64_t due_ns = is_node ? lg_timer_due_ms((lg_timer *)link) * LG_NS_PER_MS : list->due_ns;
      if (due_ns <= after_ns && is_node && ++looked_at < MAX_TIMERS_LOOKED_AT) continue;
      if (due_ns > after_ns && due_ns < next_ns) next_ns = due_ns;
      break;
    }
  }
  return next_ns;
}

void lg_clock_use_slack(lg_loop *loop, bool is_node, int64_t delay_ns) {
  lg_clock *clock = &loop->clock;
  int64_t latest_ns = clock->slack_until_ns;
  bool has_lapsed = clock->slack_from_ns != clock->now_ns;
  lg_clock_allow_slack(loop, 0);
  if (has_lapsed) return;
  int64_t wake_ns = next_due_ns(loop, is_node, -1);
  if (latest_ns >= wake_ns) latest_ns = wake_ns - 1;
  if (latest_ns > loop->limits.deadline_ns) latest_ns = loop->limits.deadline_ns;

  uint32_t options = 1;
  int64_t soonest_ns = clock->now_ns + delay_ns;
  for (int64_t due_ns = soonest_ns; options < MAX_TIMERS_LOOKED_AT; options++) {
    due_ns = next_due_ns(loop, is_node, due_ns);
    if (due_ns == LG_NEVER || due_ns - delay_ns > latest_ns) break;
  }
  int64_t due_ns = soonest_ns;
  for (uint32_t passed = lg_choose(loop, LG_CHOICE_LATENCY, options); passed; passed--) {
    due_ns = next_due_ns(loop, is_node, due_ns);
  }
  lg_clock_advance(loop, due_ns - delay_ns);
}
