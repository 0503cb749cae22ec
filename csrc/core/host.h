/* A host decides which job runs next. It never runs one: the scheduler does.
 *
 * It owns its queues and its timers, and the rest of the library knows it only as this table.
 * To add a host, fill one in and name it in assemble.c. A variant of a host shares its table, and
 * differs only in the loop's lg_rules. */
#ifndef LG_HOST_H
#define LG_HOST_H

#include "core/job.h"

#define LG_BIT(number) (UINT32_C(1) << (number))

struct lg_host {
  uint32_t events;   /* an LG_BIT for each lg_loop_event that it emits */
  size_t state_size; /* of lg_host_state, which starts as zeros */
  void (*init)(lg_loop *loop);
  void (*destroy)(lg_loop *loop);
  /* Every list in which it keeps jobs, counted from 0. NULL after the last. */
  lg_link *(*list_at)(lg_loop *loop, size_t index);

  /* ---- The turn ---- */

  /* At the start of lg_loop_run. `touched`: code outside any callback scheduled something. */
  void (*resume)(lg_loop *loop, bool touched);
  /* Takes the next job out of its list, and sets the loop's phase and reason. With none to run,
   * it gives what lg_stop_run gave. */
  lg_job *(*next)(lg_loop *loop);
  /* After each job. Takes the error if `outcome` is LG_THROW, and has no value otherwise. */
  void (*finish)(lg_loop *loop, lg_job *job, lg_result outcome);

  /* ---- Policies: see core/policy.c. All three are NULL on a host that takes none. ---- */

  /* Adds the jobs that could run now, its microtasks included. */
  int (*add_ready)(lg_loop *loop, lg_entries *entries);
  /* Undoes what `next` did for this job, other than taking it out of its list. False, with nothing
   * undone, if the job has to run now. */
  bool (*give_back)(lg_loop *loop, lg_job *job);
  /* Takes one of the ready jobs out of its list. `is_offered`: the host just gave it back. */
  void (*take)(lg_loop *loop, lg_job *job, bool is_offered);

  /* ---- What it is given to queue. The first four are NULL without JavaScript's timers. ---- */

  uint32_t (*coerce_delay)(double delay_ms);
  /* Puts a timer that is in no list into one, with lg_timer_place. */
  int (*start_timer)(lg_loop *loop, lg_timer *timer);
  /* A timer is being cleared and has left its list. `was_live`: it was pending or running. */
  void (*timer_cleared)(lg_loop *loop, lg_timer *timer, bool was_live);
  /* lg_timer_set_ref has taken a timer's ref away. May be NULL. */
  int (*timer_unrefed)(lg_loop *loop, lg_timer *timer);
  /* Queues a completion or a message from another thread, with lg_job_ready. */
  void (*deliver)(lg_loop *loop, lg_job *job);
  void (*deliver_close)(lg_loop *loop, lg_job *job); /* the same, for a close callback */
  /* A port got a message, or was started or stopped. */
  void (*port_changed)(lg_port *port, bool got_message);
  int (*close_port)(lg_port *port);
  /* Takes the result of an LG_ROLE_TASK for its promise. NULL on a host that has none. */
  int (*settle_task)(lg_promise *promise, lg_result result);

  /* ---- What a simulation asks, to learn what a completion of I/O may race with ---- */

  /* Whether anything of its own is queued, other than I/O that it runs before the rest. */
  bool (*has_work)(lg_loop *loop);
  /* The earliest time at which a timer may run, or LG_NEVER. */
  int64_t (*first_timer_ns)(lg_loop *loop);
  /* The earliest due time of a timer after after_ns, or LG_NEVER. */
  int64_t (*next_due_ns)(lg_loop *loop, int64_t after_ns);
  /* Whether it is ready for one more. NULL if it takes them all before it runs any. */
  bool (*wants_completion)(lg_loop *loop);

  /* ---- Snapshots of the queues: see record/entries.h ---- */

  /* What it needs to know of a job to place it in its queue. Recorded as an event's `group`. */
  uint32_t (*group_of)(lg_loop *loop, const lg_job *job);
  /* For a job that it has just handed out: as lg_entry's due_ns. NULL if always LG_READY. */
  int64_t (*due_ns_of)(const lg_job *job);
  /* Adds its jobs to a live loop's entries, and ranks them. */
  int (*snapshot)(lg_loop *loop, lg_entries *entries, int64_t now_ns);
  /* Reads a recording once, and keeps in each event's `note` what `recall` needs. May be NULL. */
  int (*annotate)(const lg_event *events, uint32_t count, lg_event_index *index);
  /* Ranks the entries that were pending after `count` events, just as `snapshot` did then. */
  int (*recall)(const lg_replay *replay, uint32_t count, lg_entries *entries, int64_t now_ns);

  /* ---- Reading the steps of a recording ---- */

  /* Whether a step, neither the first nor a microtask or the like, begins a turn. `last_phase` is
   * that of the steps before it. `repeats`: it is in that phase again, but came too late for it. */
  bool (*begins_turn)(const lg_step *step, lg_phase last_phase, bool repeats);
  /* Whether `rival` could have run before `task`, which was first by chance. */
  bool (*could_swap)(const lg_event *events, const lg_step *task, const lg_step *rival);
};

/* The core's lists of jobs and then the host's, counted from 0. NULL after the last. */
static inline lg_link *lg_loop_list_at(lg_loop *loop, size_t i) {
  return i < LG_LIST_COUNT ? &loop->lists[i] : loop->host->list_at(loop, i - LG_LIST_COUNT);
}

/* It lies just behind the loop. */
static inline void *lg_host_state(const lg_loop *loop) { return (lg_loop *)loop + 1; }

#endif
