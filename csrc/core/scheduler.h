/* What the scheduler offers to hosts. */
#ifndef LG_SCHEDULER_H
#define LG_SCHEDULER_H

#include "core/host.h"

/* Whether something that has yet to happen keeps the loop turning. */
static inline bool lg_is_held(lg_loop *loop) {
  return loop->holds || loop->limits.until_deadline || atomic_load(&loop->mailbox.has_letters);
}

/* An invariant: every list is whole, and each pending timer with a ref is among the holds. */
static inline bool lg_holds_add_up(lg_loop *loop) {
  if (loop->closed) return true;
  size_t timers = 0;
  const lg_link *list = NULL;
  for (size_t i = 0; (list = lg_loop_list_at(loop, i)); i++) {
    LG_LIST_EACH(link, list) {
      if (link->next->previous != link) return false;
      timers += lg_job_is_timer((lg_job *)link) && lg_timer_has_ref((lg_job *)link);
    }
  }
  return timers <= loop->holds && loop->immediate_holds <= loop->holds;
}

/* A host hands this out in place of a job to make lg_loop_run return `stop`, an lg_stop or an
 * error. */
static inline lg_job *lg_stop_run(lg_loop *loop, int stop) {
  loop->stop = stop;
  return (lg_job *)(void *)loop;
}

static inline int lg_take_pending_stop(lg_loop *loop) {
  int stop = loop->pending_stop;
  loop->pending_stop = 0;
  return stop;
}

static inline bool lg_is_stop(const lg_loop *loop, const void *job) { return job == loop; }

/* Once per turn: collects I/O and posts, sleeping until until_ns at the latest (0 for not at
 * all). Gives NULL, or what lg_stop_run gave. */
lg_job *lg_wait(lg_loop *loop, int64_t until_ns);

#endif
