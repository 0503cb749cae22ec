/* What the scheduler offers to hosts. */
#ifndef LG_SCHEDULER_H
#define LG_SCHEDULER_H

#include "core/job.h"

/* Whether something that has yet to happen keeps the loop turning. */
static inline bool lg_is_held(lg_loop *loop) {
  return loop->holds || loop->limits.until_deadline || atomic_load(&loop->mailbox.has_letters);
}

/* Once per turn: collects I/O and posts, sleeping until until_ns at the latest (0 for not at
 * all). False, with *stop set, if lg_loop_run must return instead. */
bool lg_wait(lg_loop *loop, int64_t until_ns, int *stop);

#endif
