/* A job is one callback that is waiting to run. A timer is a job in its caller's memory; the others
 * come from the loop's slab. A list owns its jobs. For a timer, that means one reference to the
 * object that contains it, its "owner". */
#ifndef LG_JOB_H
#define LG_JOB_H

#include "core/loop.h"

enum {
  /* The two lowest bits of a reaction's flags are its lg_handles. */
  LG_JOB_THROWN = 4,          /* its input is an error */
  LG_JOB_HIDDEN = 8,          /* it is not counted as a step, and no snapshot shows it */
  LG_JOB_UNREF = 16,          /* a timer that doesn't keep the loop alive */
  LG_JOB_CLEARED = 32,        /* a timer that has given up its callback */
  LG_JOB_RESTORES_ERROR = 64, /* an LG_ROLE_RESTORE that brings back an error */
  LG_JOB_IO = 128,            /* it is an lg_io_job */
};

/* A job with the flag LG_JOB_IO. It lives inside a request or a stream, which owns its callback. */
typedef struct lg_io_job {
  lg_job job;
  lg_result (*run)(lg_loop *loop, struct lg_io_job *self);
  void (*release)(lg_loop *loop, struct lg_io_job *self);
  bool by_chance;
} lg_io_job;

/* A due time for jobs that are ready at once. */
#define LG_READY (-1)

static inline bool lg_job_is_timer(const lg_job *job) {
  return job->role >= LG_ROLE_TIMEOUT && job->role <= LG_ROLE_ONCE;
}

/* The promise that the job resolves or tells of, or NULL. Not for timers. */
static inline lg_promise *lg_job_promise(const lg_job *job) {
  return job->promise && job->role != LG_ROLE_MESSAGE ? job->promise : NULL;
}

static inline lg_job *lg_job_first(const lg_link *list) {
  return lg_list_empty(list) ? NULL : (lg_job *)list->next;
}

static inline lg_job *lg_job_pop(lg_link *list) { return (lg_job *)lg_list_pop(list); }

static inline void lg_callback_release(const lg_loop *loop, const lg_callback *callback) {
  lg_release(loop, callback->data);
  lg_release(loop, callback->args);
  lg_release(loop, callback->context);
  lg_release(loop, callback->label);
}

lg_callback lg_callback_copy(const lg_loop *loop, const lg_callback *callback);
int lg_callback_visit(const lg_callback *callback, lg_visitor visit, void *state);
void lg_result_release(const lg_loop *loop, lg_result result);

static inline uint32_t lg_describe(lg_loop *loop, const lg_callback *callback) {
  return loop->recorder.on ? loop->binding.describe(loop, callback) : 0;
}

/* A new job, for a call made at `site`. Takes the callback, even when it returns NULL. */
static inline lg_job *lg_job_at(lg_loop *loop, uint32_t site, lg_role role,
                                const lg_callback *callback) {
  lg_job *job = lg_slab_take(&loop->jobs, sizeof *job);
  if (!job) {
    lg_callback_release(loop, callback);
    return NULL;
  }
  job->link.next = NULL;
  job->callback = *callback;
  job->input = NULL;
  job->promise = NULL;
  job->id = LG_NO_ID;
  job->site = site;
  job->role = (uint8_t)role;
  job->queue = job->flags = 0;
  job->host_state = loop->inherited;
  return job;
}

/* As lg_job_at, for a job that the user's code is scheduling now. */
static inline lg_job *lg_job_new(lg_loop *loop, lg_role role, const lg_callback *callback) {
  return lg_job_at(loop, lg_describe(loop, callback), role, callback);
}

/* A job of the host's own, which is no step. NULL, with the run told to stop, if out of memory. */
lg_job *lg_job_hidden(lg_loop *loop, lg_fn fn);

/* For a job in no list: releases what its list held. */
void lg_job_free(lg_loop *loop, lg_job *job);
int lg_job_visit(const lg_job *job, lg_visitor visit, void *state);

/* Records the job, and notes the time if it is ready. */
void lg_job_note_placed(lg_loop *loop, lg_job *job);

/* Adds the job to a list, where it shows in `queue` once due_ns has come. */
static inline void lg_job_place(lg_loop *loop, lg_job *job, lg_link *list, lg_queue queue,
                                int64_t due_ns) {
  LG_ASSERT(!job->link.next || queue == LG_QUEUE_MICROTASK); /* reactions are chained by it */
  job->queue = (uint8_t)queue;
  lg_list_push(list, &job->link);
  loop->touched = true;
  job->ticket = 0;
  job->ready_ns = due_ns;
  if (loop->recorder.on | loop->is_steered) lg_job_note_placed(loop, job);
}

static inline uint32_t lg_job_ticket(lg_loop *loop, lg_job *job) {
  while (!job->ticket) job->ticket = ++loop->steering.last_ticket;
  return job->ticket;
}

static inline void lg_job_enqueue(lg_loop *loop, lg_job *job, lg_list_name list, lg_queue queue) {
  lg_job_place(loop, job, &loop->lists[list], queue, LG_READY);
}

/* Shows the job as I/O in flight, until lg_job_ready or lg_job_cancel. */
static inline void lg_job_wait(lg_loop *loop, lg_job *job) {
  lg_job_place(loop, job, &loop->lists[LG_LIST_WAITING], LG_QUEUE_WAITING, LG_NEVER);
}

void lg_job_move(lg_loop *loop, lg_job *job, lg_link *list, lg_queue queue);

/* Queues a new job, or moves a waiting one. */
static inline void lg_job_ready(lg_loop *loop, lg_job *job, lg_link *list, lg_queue queue) {
  if (job->link.next) {
    lg_job_move(loop, job, list, queue);
  } else {
    lg_job_place(loop, job, list, queue, LG_READY);
  }
}

/* Takes the job out of its list. The caller now holds what the list held. */
void lg_job_withdraw(lg_loop *loop, lg_job *job);
void lg_job_cancel(lg_loop *loop, lg_job *job);
void lg_jobs_cancel(lg_loop *loop, lg_link *list);

/* Checks the caller and queues a plain call. */
int lg_enqueue_call(lg_loop *loop, const lg_callback *callback, lg_link *list, lg_queue queue);
/* Releases the callback of a call that is being refused, and returns the code. */
LG_RARE int lg_refuse(const lg_loop *loop, const lg_callback *callback, int code);

#endif
