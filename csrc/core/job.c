#include "core/job.h"

#include "core/host.h"
#include "core/timer.h"

lg_callback lg_callback_copy(const lg_loop *loop, const lg_callback *callback) {
  lg_retain(loop, callback->data);
  lg_retain(loop, callback->args);
  lg_retain(loop, callback->context);
  lg_retain(loop, callback->label);
  return *callback;
}

static int visit_value(void *value, lg_visitor visit, void *state) {
  return value ? visit(value, state) : 0;
}

int lg_callback_visit(const lg_callback *callback, lg_visitor visit, void *state) {
  int stop = visit_value(callback->data, visit, state);
  if (!stop) stop = visit_value(callback->args, visit, state);
  if (!stop) stop = visit_value(callback->context, visit, state);
  return stop ? stop : visit_value(callback->label, visit, state);
}

void lg_result_release(const lg_loop *loop, lg_result result) {
  if (result.kind == LG_PROMISE) {
    lg_promise_release(result.value);
  } else {
    lg_release(loop, result.value);
  }
}

static lg_result input_of(const lg_job *job) {
  /* A job of a language's own promise has the role, but no promise of ours as its input. */
  bool is_promise = job->role == LG_ROLE_ADOPT && job->input;
  return (lg_result){is_promise ? LG_PROMISE : LG_VALUE, job->input};
}

lg_job *lg_job_hidden(lg_loop *loop, lg_fn fn) {
  lg_job *job = lg_job_at(loop, 0, LG_ROLE_CALL, &(lg_callback){.fn = fn});
  if (job) job->flags = LG_JOB_HIDDEN;
  if (!job) loop->pending_stop = -ENOMEM;
  return job;
}

void lg_job_free(lg_loop *loop, lg_job *job) {
  if (lg_job_is_timer(job)) {
    void *owner = job->owner;
    /* loop->stand_in is a copy of a timer, and owns the callback only if that timer was cleared. */
    bool is_spent = job->role == LG_ROLE_ONCE && job != &loop->stand_in;
    if (is_spent || (job->flags & LG_JOB_CLEARED)) lg_timer_dispose(loop, job);
    lg_release(loop, owner);
    return;
  }
  if (job->flags & LG_JOB_IO) {
    ((lg_io_job *)job)->release(loop, (lg_io_job *)job);
    return;
  }
  lg_callback_release(loop, &job->callback);
  if (job->input) lg_result_release(loop, input_of(job));
  if (lg_job_promise(job)) lg_promise_release(job->promise);
  lg_slab_give(&loop->jobs, job);
}

int lg_job_visit(const lg_job *job, lg_visitor visit, void *state) {
  if (lg_job_is_timer(job)) return visit_value(job->owner, visit, state);
  if (job->flags & LG_JOB_IO) return 0;
  lg_result input = input_of(job);
  if (input.kind == LG_PROMISE) input.value = ((lg_promise *)input.value)->owner;
  int stop = lg_callback_visit(&job->callback, visit, state);
  if (!stop) stop = visit_value(input.value, visit, state);
  return stop || !lg_job_promise(job) ? stop : visit_value(job->promise->owner, visit, state);
}

void lg_job_note_placed(lg_loop *loop, lg_job *job) {
  bool is_recorded = loop->recorder.on;
  if (is_recorded) lg_record_scheduled(loop, job, job->ready_ns);
  if (job->ready_ns != LG_READY) return;
  job->ready_ns = is_recorded ? loop->clock.now_ns : lg_clock_now(&loop->clock);
}

void lg_job_move(lg_loop *loop, lg_job *job, lg_link *list, lg_queue queue) {
  lg_list_move(list, &job->link);
  if (job->queue == LG_QUEUE_WAITING) {
    job->ready_ns = (loop->recorder.on | loop->is_steered) ? lg_clock_now(&loop->clock) : LG_READY;
  }
  job->queue = (uint8_t)queue;
  loop->touched = true;
  if (job->id == LG_NO_ID) return;
  uint32_t group = loop->host->group_of(loop, job);
  lg_record(loop,
            (lg_event){.kind = LG_EVENT_READY, .id = job->id, .queue = queue, .group = group});
}

void lg_job_withdraw(lg_loop *loop, lg_job *job) {
  lg_list_remove(&job->link);
  /* What was left when the loop closed stays in the recording, to be looked at. */
  if (job->id == LG_NO_ID || loop->closed) return;
  lg_record(loop, (lg_event){.kind = LG_EVENT_CANCELLED, .id = job->id});
}

void lg_job_cancel(lg_loop *loop, lg_job *job) {
  if (lg_job_is_timer(job)) {
    lg_timer_cancel(loop, job);
  } else {
    lg_job_withdraw(loop, job);
    lg_job_free(loop, job);
  }
}

void lg_jobs_cancel(lg_loop *loop, lg_link *list) {
  for (lg_job *job; (job = lg_job_first(list));) lg_job_cancel(loop, job);
}

int lg_refuse(const lg_loop *loop, const lg_callback *callback, int code) {
  lg_callback_release(loop, callback);
  return code;
}

int lg_enqueue_call(lg_loop *loop, const lg_callback *callback, lg_link *list, lg_queue queue) {
  int status = lg_check(loop);
  if (status) return lg_refuse(loop, callback, status);
  lg_job *job = lg_job_new(loop, LG_ROLE_CALL, callback);
  if (!job) return -ENOMEM;
  lg_job_place(loop, job, list, queue, LG_READY);
  return 0;
}

int lg_queue_microtask(lg_loop *loop, lg_callback callback) {
  return lg_enqueue_call(loop, &callback, &loop->lists[LG_LIST_MICROTASKS], LG_QUEUE_MICROTASK);
}

int lg_loop_script(lg_loop *loop, lg_callback callback) {
  if (loop->running) return lg_refuse(loop, &callback, LG_ERUNNING);
  return lg_enqueue_call(loop, &callback, &loop->lists[LG_LIST_SCRIPT], LG_QUEUE_SCRIPT);
}
