#include "core/events.h"

#include "core/host.h"
#include "core/promise.h"

static lg_link *listeners_of(lg_loop *loop, lg_loop_event event) {
  return &loop->lists[LG_LIST_LISTENERS + (int)event];
}

static int check_event(const lg_loop *loop, lg_loop_event event) {
  if ((unsigned)event >= LG_LOOP_EVENT_COUNT) return -EINVAL;
  if (!(loop->host->events & LG_BIT(event))) return LG_EHOST;
  return lg_check(loop);
}

int lg_loop_on(lg_loop *loop, lg_loop_event event, lg_callback listener) {
  int status = check_event(loop, event);
  if (status) return lg_refuse(loop, &listener, status);
  lg_job *job = lg_job_new(loop, LG_ROLE_LISTENER, &listener);
  if (!job) return -ENOMEM;
  lg_list_push(listeners_of(loop, event), &job->link);
  return 0;
}

int lg_loop_off(lg_loop *loop, lg_loop_event event, const void *data) {
  int status = check_event(loop, event);
  if (status) return status;
  lg_link *listeners = listeners_of(loop, event);
  for (lg_link *link = listeners->previous; link != listeners; link = link->previous) {
    if (((lg_job *)link)->callback.data != data) continue;
    lg_job_cancel(loop, (lg_job *)link);
    break;
  }
  return 0;
}

bool lg_emit(lg_loop *loop, lg_loop_event event, lg_result input) {
  lg_link *listeners = listeners_of(loop, event);
  loop->emitting = event;
  LG_LIST_EACH(link, listeners) {
    lg_job *listener = (lg_job *)link;
    lg_callback callback = lg_callback_copy(loop, &listener->callback);
    lg_job *job = lg_job_at(loop, listener->site, LG_ROLE_LISTENER, &callback);
    if (!job) {
      loop->pending_stop = -ENOMEM;
      break;
    }
    if (input.kind == LG_PROMISE) {
      job->promise = input.value;
      lg_promise_retain(job->promise);
    } else {
      job->input = lg_retain(loop, input.value);
      if (input.kind == LG_THROW) job->flags = LG_JOB_THROWN;
    }
    lg_job_enqueue(loop, job, LG_LIST_EMITTING, LG_QUEUE_EVENT);
  }
  return !lg_list_empty(listeners);
}

lg_job *lg_next_listener(lg_loop *loop) {
  lg_job *job = lg_job_pop(&loop->lists[LG_LIST_EMITTING]);
  if (job) loop->reason = (lg_reason)(LG_REASON_UNCAUGHT_EXCEPTION + (int)loop->emitting);
  return job;
}

void lg_fail(lg_loop *loop, void *error) {
  loop->binding.report(loop, error);
  if (loop->has_error) {
    lg_release(loop, error);
  } else {
    loop->failed = loop->has_error = true;
    loop->error = error;
  }
}

bool lg_loop_failed(const lg_loop *loop) { return loop->failed; }

void *lg_loop_take_error(lg_loop *loop) {
  void *error = loop->error;
  loop->error = NULL;
  loop->failed = loop->has_error = false;
  lg_promise *first = loop->closed ? NULL : lg_pop_tracked(loop, LG_LIST_UNHEARD);
  if (!first) return error;
  for (lg_promise *later; (later = lg_pop_tracked(loop, LG_LIST_UNHEARD));) {
    lg_promise_release(later);
  }
  lg_release(loop, error);
  error = lg_retain(loop, first->value);
  lg_promise_release(first);
  return error;
}

static lg_job *track(lg_promise *promise, lg_list_name list) {
  lg_loop *loop = promise->loop;
  lg_job *job = lg_job_at(loop, 0, LG_ROLE_CALL, &(lg_callback){0});
  if (!job) return NULL;
  job->promise = promise;
  lg_promise_retain(promise);
  lg_list_push(&loop->lists[list], &job->link);
  loop->touched = true;
  return job;
}

int lg_track_rejection(lg_promise *promise) {
  promise->rejection = track(promise, LG_LIST_REJECTED);
  return promise->rejection ? 0 : -ENOMEM;
}

void lg_fail_unless_handled(lg_promise *promise) {
  lg_loop *loop = promise->loop;
  if (!loop->has_error) promise->rejection = track(promise, LG_LIST_UNHEARD);
  if (!promise->rejection) {
    lg_fail(loop, lg_retain(loop, promise->value));
    return;
  }
  loop->binding.report(loop, promise->value);
  loop->failed = loop->has_error || lg_has(loop, LG_LIST_UNHEARD);
}

int lg_track_handled(lg_promise *promise) {
  lg_loop *loop = promise->loop;
  lg_job *place = promise->rejection;
  bool is_late = promise->flags & LG_PROMISE_REPORTED;
  if (is_late && !track(promise, LG_LIST_HANDLED_LATE)) return -ENOMEM;
  if (place) {
    promise->rejection = NULL;
    lg_job_cancel(loop, place);
    if (is_late) loop->failed = loop->has_error || lg_has(loop, LG_LIST_UNHEARD);
  }
  return 0;
}

void lg_start_reporting(lg_loop *loop) {
  lg_link *rejected = &loop->lists[LG_LIST_REJECTED];
  LG_LIST_EACH(link, rejected)((lg_job *)link)->promise->rejection = NULL;
  lg_list_splice(&loop->lists[LG_LIST_REPORTING], rejected);
}

lg_promise *lg_pop_tracked(lg_loop *loop, lg_list_name list) {
  lg_job *job = lg_job_pop(&loop->lists[list]);
  if (!job) return NULL;
  lg_promise *promise = job->promise;
  if (promise->state == LG_REJECTED) promise->rejection = NULL; /* else it holds the reactions */
  promise->flags |= LG_PROMISE_REPORTED;
  job->promise = NULL;
  lg_job_free(loop, job);
  return promise;
}
