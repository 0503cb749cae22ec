/* What hosts need to put timers into lists and take them out. */
#ifndef LG_TIMER_H
#define LG_TIMER_H

#include "core/job.h"

/* A pending timer keeps the loop alive, unless it has lost its ref. */
static inline void lg_timer_count_hold(lg_loop *loop, const lg_timer *timer, bool held) {
  if (timer->flags & LG_JOB_UNREF) return;
  LG_ASSERT(held || loop->holds || loop->closed);
  size_t change = held ? 1 : SIZE_MAX;
  loop->holds += change;
  bool waits = timer->role == LG_ROLE_TIMEOUT || timer->role == LG_ROLE_INTERVAL;
  if (!waits) loop->immediate_holds += change;
}

static inline void lg_timer_place(lg_loop *loop, lg_timer *timer, lg_link *list, lg_queue queue,
                                  int64_t due_ns) {
  lg_retain(loop, timer->owner);
  lg_timer_count_hold(loop, timer, true);
  lg_job_place(loop, timer, list, queue, due_ns);
}

/* For running it. The caller now holds the list's reference to the owner. */
static inline void lg_timer_unlink(lg_loop *loop, lg_timer *timer) {
  lg_list_remove(&timer->link);
  lg_timer_count_hold(loop, timer, false);
}

/* Checks the caller and gives the timer its callback. */
int lg_timer_prepare(lg_loop *loop, lg_timer *timer, lg_role role, const lg_callback *callback);
/* Takes the timer out of its list, if it is in one, and returns the owner to release. */
void *lg_timer_withdraw(lg_loop *loop, lg_timer *timer);
/* lg_timer_clear without the checks. */
void lg_timer_cancel(lg_loop *loop, lg_timer *timer);

#endif
