/* What the scheduler offers to hosts. */
#ifndef LG_SCHEDULER_H
#define LG_SCHEDULER_H

#include "core/host.h"

/* Whether something that has yet to happen keeps the loop turning. */
static inline bool lg_is_held(lg_loop *loop) {
  return loop->holds || loop->limits.until_deadline || atomic_load(&loop->mailbox.has_letters);
}

/* A host hands this out in place of a job to make lg_loop_run return `stop`, an lg_stop or an
 * error. */
static inline lg_job *lg_stop_run(lg_loop *loop, int stop) {
  loop->stop = stop;
  return (lg_job *)(void *)loop;
}

static inline bool lg_is_stop(const lg_loop *loop, const void *job) { return job == loop; }

/* Once per turn: collects I/O and posts, sleeping until until_ns at the latest (0 for not at
 * all). Gives NULL, or what lg_stop_run gave. */
lg_job *lg_wait(lg_loop *loop, int64_t until_ns);

#endif
