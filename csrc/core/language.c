/* The jobs and rejections of promises that a language keeps for itself. */
#include "core/events.h"
#include "core/promise.h"

uint8_t lg_loop_inheritance(const lg_loop *loop) { return loop->inherited; }

/* Firefox skips the microtask of such an await when no other waits, so nothing is lost. */
uint8_t lg_loop_resumed_inheritance(const lg_loop *loop) {
  return loop->rules.thenables_inherit || !lg_has(loop, LG_LIST_MICROTASKS) ? loop->inherited : 0;
}

int lg_queue_promise_job(lg_loop *loop, lg_role role, uint8_t inheritance, lg_callback callback) {
  int status = lg_check(loop);
  if (!status && (role < LG_ROLE_FULFILLED || role > LG_ROLE_RESTORE)) status = -EINVAL;
  if (status) return lg_refuse(loop, &callback, status);
  lg_job *job = lg_job_new(loop, role, &callback);
  if (!job) return -ENOMEM;
  job->host_state = inheritance;
  lg_job_enqueue(loop, job, LG_LIST_MICROTASKS, LG_QUEUE_MICROTASK);
  return 0;
}

int lg_promise_mark_handled(lg_promise *promise) {
  int status = lg_check(promise->loop);
  if (status || (promise->flags & LG_PROMISE_HANDLED)) return status;
  if (promise->state == LG_PENDING) {
    if (promise->reactions) return -EINVAL;
    promise->flags |= LG_PROMISE_REPORTED;
  }
  promise->flags |= LG_PROMISE_HANDLED;
  return lg_track_handled(promise);
}

bool lg_promise_is_reported(const lg_promise *promise) {
  return promise->flags & LG_PROMISE_REPORTED;
}

int lg_promise_observe(lg_promise *promise, lg_callback callback) {
  int status = lg_check(promise->loop);
  if (status) return lg_refuse(promise->loop, &callback, status);
  lg_job *observer = lg_job_at(promise->loop, 0, LG_ROLE_CALL, &callback);
  return observer ? lg_promise_subscribe(promise, observer) : -ENOMEM;
}
