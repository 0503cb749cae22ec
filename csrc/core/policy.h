/* What the scheduler and the pool need of policies. */
#ifndef LG_POLICY_H
#define LG_POLICY_H

#include "core/host.h"

/* In place of the host's `next`, on a loop that is_steered. */
lg_job *lg_policy_next(lg_loop *loop);
/* The index of the entry that the policy or the plan takes, or a negative code. */
int64_t lg_policy_ask(lg_loop *loop, lg_policy_kind kind, const lg_entries *ready);

static inline bool lg_has_policy(const lg_loop *loop, lg_policy_kind kind) {
  return loop->steering.replays[kind] || !lg_list_empty(&loop->lists[LG_LIST_POLICIES + (int)kind]);
}

#endif
