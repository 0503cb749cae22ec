/* A host decides which job runs next. It never runs one: the scheduler does. */
#ifndef LG_HOST_H
#define LG_HOST_H

#include "core/job.h"

typedef struct lg_host {
  lg_host_kind kind;
  size_t state_size; /* of loop->host_state, which starts as zeros */

  void (*init)(lg_loop *loop); /* may be NULL */
  /* At the start of lg_loop_run. `touched`: code outside any callback scheduled something. */
  void (*resume)(lg_loop *loop, bool touched);
  /* Takes the next job out of its list and sets the loop's phase and reason. With none to run,
   * returns NULL and sets *stop to an lg_stop or an error. */
  lg_job *(*next)(lg_loop *loop, int *stop);
  /* After each job. Takes the error if `outcome` is LG_THROW, and has no value otherwise. */
  void (*finish)(lg_loop *loop, lg_job *job, lg_result outcome);

  uint32_t (*coerce_delay)(double delay_ms);
  /* Puts a timer that is in no list into one, with lg_timer_place. */
  int (*start_timer)(lg_loop *loop, lg_timer *timer);
  /* A timer is being cleared and has left its list. `was_live`: it was pending or running. */
  void (*timer_cleared)(lg_loop *loop, lg_timer *timer, bool was_live);
  /* Queues a completion or a message from another thread, with lg_job_ready. */
  void (*deliver)(lg_loop *loop, lg_job *job);
  void (*deliver_close)(lg_loop *loop, lg_job *job); /* the same, for a close callback */
  /* Takes the result of an LG_ROLE_TASK for its promise. NULL on a host that has none. */
  int (*settle_task)(lg_promise *promise, lg_result result);
} lg_host;

static inline bool has(const lg_loop *loop, lg_list_name list) {
  return !lg_list_empty(&loop->lists[list]);
}

extern const lg_host lg_node_host, lg_browser_host;

#endif
