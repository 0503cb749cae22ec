/* Reactions: registering them, and what each does when its microtask runs. */
#include "core/host.h"
#include "core/promise.h"

/* Gives the job a promise of its own to resolve, and subscribes it to the source. */
static int derive(lg_promise *source, lg_job *job, lg_promise **derived) {
  if (!job) return -ENOMEM;
  lg_promise *promise = job->promise = lg_promise_new(source->loop);
  if (!promise) {
    lg_job_free(source->loop, job);
    return -ENOMEM;
  }
  int status = lg_promise_subscribe(source, job);
  if (!status && derived) {
    lg_promise_retain(promise);
    *derived = promise;
  }
  return status;
}

int lg_promise_then(lg_promise *promise, lg_handles handles, lg_callback callback,
                    lg_promise **derived) {
  int status = lg_check(promise->loop);
  if (status) return lg_refuse(promise->loop, &callback, status);
  lg_job *job = lg_job_new(promise->loop, LG_ROLE_FULFILLED, &callback);
  if (job) job->flags = (uint8_t)(handles & LG_ON_SETTLED);
  return derive(promise, job, derived);
}

int lg_promise_finally(lg_promise *promise, lg_callback callback, lg_promise **derived) {
  int status = lg_check(promise->loop);
  if (status) return lg_refuse(promise->loop, &callback, status);
  return derive(promise, lg_job_new(promise->loop, LG_ROLE_FINALLY, &callback), derived);
}

/* Until 2019, `await` resolved a new promise with its operand and waited for that. */
static int await_wrapped(lg_promise *promise, lg_job *job) {
  lg_promise *wrapper = lg_promise_new(promise->loop);
  if (!wrapper) {
    lg_job_free(promise->loop, job);
    return -ENOMEM;
  }
  int status = lg_promise_subscribe(wrapper, job);
  if (!status) {
    lg_promise_retain(promise);
    status = lg_promise_resolve(wrapper, 0, (lg_result){LG_PROMISE, promise});
  }
  lg_promise_release(wrapper);
  return status;
}

int lg_promise_await(lg_promise *promise, lg_callback callback) {
  int status = lg_check(promise->loop);
  if (status) return lg_refuse(promise->loop, &callback, status);
  lg_job *job = lg_job_new(promise->loop, LG_ROLE_AWAIT, &callback);
  if (!job) return -ENOMEM;
  if (promise->loop->rules.await_ticks > 1) return await_wrapped(promise, job);
  return lg_promise_subscribe(promise, job);
}

static int pass_on_later(lg_loop *loop, const lg_job *adoption) {
  lg_job *job = lg_job_at(loop, adoption->site, LG_ROLE_PASS, &(lg_callback){0});
  if (!job) return -ENOMEM;
  job->promise = adoption->promise;
  lg_promise_retain(job->promise);
  return lg_promise_subscribe(adoption->input, job);
}

/* `finally` resolves with Promise.resolve(result).then(() => the original outcome). */
static int restore_after(lg_loop *loop, const lg_job *finally, lg_result result) {
  lg_promise *waited = NULL;
  lg_promise *restored = NULL;
  int status = lg_promise_from(loop, result, &waited);
  if (status) return status;
  lg_callback original = {.data = lg_retain(loop, finally->input)};
  lg_job *job = lg_job_at(loop, finally->site, LG_ROLE_RESTORE, &original);
  if (job && (finally->flags & LG_JOB_THROWN)) job->flags = LG_JOB_RESTORES_ERROR;
  status = derive(waited, job, &restored);
  lg_promise_release(waited);
  if (status) return status;
  return lg_promise_resolve(finally->promise, 0, (lg_result){LG_PROMISE, restored});
}

static int run_handler(lg_loop *loop, lg_job *job, lg_result input, bool *aborted) {
  lg_promise *promise = job->promise;
  uint32_t pair = 0;
  if (job->role == LG_ROLE_THENABLE) {
    pair = ++promise->pair;
    input = (lg_result){LG_PROMISE, promise};
  }
  lg_result result = job->callback.fn(loop, &job->callback, input);
  *aborted = result.kind == LG_ABORT;
  if (*aborted || (job->role == LG_ROLE_THENABLE && result.kind != LG_THROW)) {
    lg_result_release(loop, result);
    return 0;
  }
  if (job->role == LG_ROLE_FINALLY && result.kind != LG_THROW) {
    return restore_after(loop, job, result);
  }
  if (job->role == LG_ROLE_TASK) return loop->host->settle_task(promise, result);
  return lg_promise_resolve(promise, pair, result);
}

lg_result lg_reaction_run(lg_loop *loop, lg_job *job, lg_result input) {
  bool aborted = false;
  int status = 0;
  switch (job->role) {
    case LG_ROLE_ADOPT:
      status = pass_on_later(loop, job);
      break;
    case LG_ROLE_GATHER:
      status = lg_gather_count(job->promise, job->item_index, input);
      break;
    case LG_ROLE_RESTORE:
    case LG_ROLE_PASS:
    case LG_ROLE_YIELD:
      if (job->role == LG_ROLE_RESTORE && input.kind == LG_VALUE) {
        input.kind = job->flags & LG_JOB_RESTORES_ERROR ? LG_THROW : LG_VALUE;
        input.value = job->callback.data;
      }
      lg_retain(loop, input.value);
      status = lg_promise_settle(job->promise, input);
      break;
    default:
      status = run_handler(loop, job, input, &aborted);
  }
  if (status) loop->pending_stop = status;
  return (lg_result){aborted ? LG_ABORT : LG_VALUE, NULL};
}
