/* The user's work, while it waits on the loop's side for a thread of the pool. A simulation keeps
 * all its work so, and a real pool only if it has a policy. */
#ifndef LG_WORK_QUEUE_H
#define LG_WORK_QUEUE_H

#include "io/state.h"

typedef struct lg_waiting_work {
  lg_link link;
  lg_pool_item *item;
  int64_t start_ns; /* the earliest that it may start */
  uint32_t name;    /* in a simulation, that of its arrival */
  bool has_duration;
  lg_latency duration;
} lg_waiting_work;

int lg_work_queue_add(lg_loop *loop, lg_link *queue, lg_pool_item *item,
                      const lg_latency *duration);
/* What a thread that has been free since then takes up, for the caller to free. NULL if there is
 * none, or if the policy has failed, which stops the run. */
lg_waiting_work *lg_work_queue_take(lg_loop *loop, lg_link *queue, int64_t free_since_ns);
void lg_work_queue_close(lg_link *queue);

/* Gives work to each free thread of the real pool. False if the run has to stop. */
bool lg_work_queue_dispatch(lg_loop *loop);

#endif
