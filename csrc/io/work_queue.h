/* The user's work, while it waits on the loop's side for a thread of the pool. A simulation keeps
 * all its work so, and a real pool only if it has a policy. */
#ifndef LG_WORK_QUEUE_H
#define LG_WORK_QUEUE_H

#include "io/state.h"

/* This is no part of its request, because it may outlive a loop that was abandoned. */
typedef struct lg_work_item {
  lg_pool_item item; /* its link is in lg_io.waiting_work before it is a pool's */
  lg_work work;
  void *data;
  lg_request *request;
  int64_t origin_ns;             /* of the loop's clock */
  int64_t queued_ns, started_ns; /* by that clock; the first only for work that waits here */
  uint32_t name;                 /* in a simulation, that of its arrival */
  bool ran, has_duration;
  lg_latency duration;
} lg_work_item;

/* Whether work waits although a thread is free. */
static inline bool lg_work_may_start(const lg_io *io) {
  return !lg_list_empty(&io->waiting_work) && io->busy_threads < io->options.pool_size;
}

/* What a thread that has been free since then takes up. NULL if there is none, or if the policy has
 * failed, which stops the run. */
lg_work_item *lg_work_queue_take(lg_loop *loop, int64_t free_since_ns);
/* Gives work to each free thread of the real pool. False if the run has to stop. */
bool lg_work_queue_dispatch(lg_loop *loop);

#endif
