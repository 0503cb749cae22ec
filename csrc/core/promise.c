/* A promise's life: references, settling and resolving. */
#include "core/promise.h"

#include "core/events.h"

void lg_promise_init(lg_promise *promise, lg_loop *loop, void *owner) {
  *promise = (lg_promise){.loop = loop, .owner = owner, .references = !owner};
}

lg_promise *lg_promise_new(lg_loop *loop) { return loop->binding.new_promise(loop); }

void lg_promise_retain(lg_promise *promise) {
  if (promise->owner) {
    promise->loop->binding.retain(promise->owner);
  } else {
    promise->references++;
  }
}

/* Through a list and not by recursion, because a chain may be a million long. */
static void free_promise(lg_loop *loop, lg_promise *promise) {
  promise->next_to_free = loop->promises_to_free;
  loop->promises_to_free = promise;
  if (loop->freeing_promises) return;
  loop->freeing_promises = true;
  while ((promise = loop->promises_to_free)) {
    loop->promises_to_free = promise->next_to_free;
    lg_promise_dispose(promise);
    free(promise);
  }
  loop->freeing_promises = false;
}

void lg_promise_release(lg_promise *promise) {
  if (promise->owner) {
    promise->loop->binding.release(promise->owner);
  } else if (--promise->references == 0) {
    free_promise(promise->loop, promise);
  }
}

/* A pending promise keeps its reactions newest first, chained through link.next. */
static lg_job *next_reaction(const lg_job *reaction) { return (lg_job *)reaction->link.next; }

int lg_promise_visit(const lg_promise *promise, lg_visitor visit, void *state) {
  if (promise->state != LG_PENDING) return promise->value ? visit(promise->value, state) : 0;
  int stop = promise->gather ? lg_gather_visit(promise->gather, visit, state) : 0;
  for (lg_job *job = promise->reactions; job && !stop; job = next_reaction(job)) {
    stop = lg_job_visit(job, visit, state);
  }
  return stop;
}

void lg_promise_dispose(lg_promise *promise) {
  void *value = promise->value;
  promise->value = NULL;
  lg_release(promise->loop, value);
  if (promise->gather) lg_gather_dispose(promise);
  for (lg_job *job; promise->state == LG_PENDING && (job = promise->reactions);) {
    promise->reactions = next_reaction(job);
    lg_job_free(promise->loop, job);
  }
}

static void tell_observer(const lg_promise *promise, lg_job *observer) {
  lg_loop *loop = promise->loop;
  lg_result outcome = {promise->state == LG_REJECTED ? LG_THROW : LG_VALUE, promise->value};
  lg_result result = observer->callback.fn(loop, &observer->callback, outcome);
  if (result.kind == LG_ABORT) loop->pending_stop = LG_STOP_INTERRUPTED;
  lg_result_release(loop, result);
  lg_job_free(loop, observer);
}

static void queue_reaction(const lg_promise *promise, lg_job *job) {
  if (job->role == LG_ROLE_CALL) {
    tell_observer(promise, job);
    return;
  }
  bool rejected = promise->state == LG_REJECTED;
  job->input = lg_retain(promise->loop, promise->value);
  if (rejected) job->flags |= LG_JOB_THROWN;
  if (job->role == LG_ROLE_FULFILLED) {
    if (!(job->flags & (rejected ? LG_ON_REJECTED : LG_ON_FULFILLED))) {
      job->role = LG_ROLE_PASS;
    } else if (rejected) {
      job->role = LG_ROLE_REJECTED;
    }
  }
  lg_job_enqueue(promise->loop, job, LG_LIST_MICROTASKS, LG_QUEUE_MICROTASK);
}

int lg_promise_settle(lg_promise *promise, lg_result outcome) {
  if (promise->state != LG_PENDING) {
    lg_release(promise->loop, outcome.value);
    return 0;
  }
  lg_job *oldest = NULL;
  for (lg_job *job; (job = promise->reactions); oldest = job) {
    promise->reactions = next_reaction(job);
    job->link.next = (lg_link *)oldest;
  }
  promise->value = outcome.value;
  promise->state = outcome.kind == LG_THROW ? LG_REJECTED : LG_FULFILLED;
  promise->pair++;
  for (lg_job *job; (job = oldest);) {
    oldest = next_reaction(job);
    queue_reaction(promise, job);
  }
  bool unhandled = promise->state == LG_REJECTED && !(promise->flags & LG_PROMISE_HANDLED);
  int status = unhandled ? lg_track_rejection(promise) : 0;
  if (promise->gather) lg_gather_dispose(promise);
  if (promise->flags & LG_PROMISE_WATCHED) promise->loop->recorder.promise_watcher(promise, NULL);
  return status;
}

/* Whether the coroutine that the running job resumed is awaiting a value that it can have now. */
static bool resumes_at_once(const lg_promise *promise, const lg_job *reaction) {
  const lg_job *running = promise->loop->current;
  return promise->state == LG_FULFILLED && reaction->role == LG_ROLE_AWAIT && running &&
         running->role == LG_ROLE_AWAIT && running->callback.data == reaction->callback.data;
}

int lg_promise_subscribe(lg_promise *promise, lg_job *reaction) {
  if (promise->flags & LG_PROMISE_WATCHED)
    promise->loop->recorder.promise_watcher(promise, reaction);
  int status = promise->loop->closed ? LG_ECLOSED : 0;
  if (!status && promise->state == LG_REJECTED && !(promise->flags & LG_PROMISE_HANDLED)) {
    status = lg_track_handled(promise);
  }
  if (status) {
    lg_job_free(promise->loop, reaction);
    return status;
  }
  promise->flags |= LG_PROMISE_HANDLED;
  if (promise->state == LG_PENDING) {
    reaction->link.next = (lg_link *)promise->reactions;
    promise->reactions = reaction;
  } else {
    if (!promise->loop->rules.thenables_inherit) {
      reaction->host_state =
          resumes_at_once(promise, reaction) ? lg_loop_resumed_inheritance(promise->loop) : 0;
    }
    queue_reaction(promise, reaction);
  }
  return 0;
}

/* Subscribing to a promise or a thenable takes a microtask of its own. */
static int adopt(lg_promise *promise, lg_result source) {
  lg_loop *loop = promise->loop;
  bool is_promise = source.kind == LG_PROMISE;
  promise->pair++;
  lg_callback subscribe =
      is_promise ? (lg_callback){0} : loop->binding.thenable(loop, source.value);
  lg_job *job = lg_job_new(loop, is_promise ? LG_ROLE_ADOPT : LG_ROLE_THENABLE, &subscribe);
  if (!job) {
    promise->pair--;
    if (is_promise) lg_promise_release(source.value);
    return -ENOMEM;
  }
  if (is_promise) job->input = source.value;
  job->promise = promise;
  lg_promise_retain(promise);
  lg_job_enqueue(loop, job, LG_LIST_MICROTASKS, LG_QUEUE_MICROTASK);
  return 0;
}

int lg_promise_resolve(lg_promise *promise, uint32_t pair, lg_result result) {
  lg_loop *loop = promise->loop;
  int status = lg_check(loop);
  if (result.kind == LG_ABORT) status = -EINVAL;
  if (result.kind == LG_PROMISE && ((lg_promise *)result.value)->loop != loop) status = LG_EFOREIGN;
  if (status || promise->pair != pair || promise->state != LG_PENDING) {
    lg_result_release(loop, result);
    return status;
  }
  if (result.kind == LG_VALUE || result.kind == LG_THROW) return lg_promise_settle(promise, result);
  if (result.kind == LG_THENABLE || result.value != promise) return adopt(promise, result);
  promise->pair++;
  lg_result cycle = loop->binding.make(loop, LG_MADE_CYCLE_ERROR, NULL, 0);
  status = lg_promise_settle(promise, LG_FAIL(cycle.value));
  lg_promise_release(promise);
  return status;
}

uint32_t lg_promise_turn(const lg_promise *promise) { return promise->pair; }

int lg_promise_from(lg_loop *loop, lg_result result, lg_promise **promise) {
  int status = 0;
  if (result.kind == LG_PROMISE) {
    *promise = result.value;
    status = (*promise)->loop == loop ? lg_check(loop) : LG_EFOREIGN;
  } else if ((*promise = lg_promise_new(loop))) {
    status = lg_promise_resolve(*promise, 0, result);
  } else {
    lg_result_release(loop, result);
    return -ENOMEM;
  }
  if (status) {
    lg_promise_release(*promise);
    *promise = NULL;
  }
  return status;
}
