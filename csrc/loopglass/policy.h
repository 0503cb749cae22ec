/* Choosing which job runs next. This is a part of loopglass.h: include that. */
#ifndef LOOPGLASS_POLICY_H
#define LOOPGLASS_POLICY_H

typedef enum lg_policy_kind {
  LG_POLICY_LOOP, /* which ready callback runs next */
  LG_POLICY_POOL, /* which work a free thread of the pool takes up */
} lg_policy_kind;

/* The callback is called before each such choice, and must call lg_policy_choose. If it doesn't,
 * the run stops with LG_EPOLICY and every job stays where it was. Set it once, before anything is
 * scheduled. A plan that holds a policy's choices replays them, and the callback is not asked. */
int lg_loop_set_policy(lg_loop *loop, lg_policy_kind kind, lg_callback policy);
/* Inside a policy: what it may choose from. The first is what would run with no policy. */
const lg_entries *lg_policy_ready(const lg_loop *loop);
void lg_policy_choose(lg_loop *loop, size_t index);

/* As lg_loop_step, for the job with this ticket. LG_EPOLICY if no such job is ready. */
int lg_loop_step_to(lg_loop *loop, uint32_t ticket, lg_entries *ran);

#endif
