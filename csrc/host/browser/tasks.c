/* The browser's task queues, and the calls that fill them. */
#include "core/ports.h"
#include "core/promise.h"
#include "host/browser/browser.h"

void lg_browser_catch_up(lg_loop *loop) {
  const browser_state *browser = browser_of(loop);
  if (browser->to_repeat && !loop->rules.interval_drift) lg_browser_repeat(loop);
  if (loop->rules.timer_batch_ms && browser->timers.count) lg_browser_admit_timers(loop);
  if (lg_has(loop, LG_LIST_HANDLED_LATE)) lg_browser_queue_handled(loop);
  if (browser->frames.stage == FRAME_WANTED) lg_browser_watch_display(loop);
}

lg_link *lg_browser_enter(lg_loop *loop, lg_job *job) {
  browser_state *browser = browser_of(loop);
  if (loop->rules.timer_batch_ms && lg_job_is_timer(job)) {
    job->task_number = lg_browser_want_batch(loop);
    return browser_list(loop, LIST_DUE);
  }
  browser->arrivals++;
  job->task_number = browser->task_count++;
  int source = browser->ranks_sources ? browser_source_of(job) : LG_TASK_SOURCES;
  return source < LG_TASK_SOURCES ? browser_source_list(loop, (lg_task_source)source)
                                  : browser_list(loop, browser_level_of(job));
}

lg_job *lg_browser_push_hidden(lg_loop *loop, lg_fn fn) {
  lg_job *job = lg_job_hidden(loop, fn);
  if (job) lg_browser_push(loop, job, LEVEL_VISIBLE);
  return job;
}

void lg_browser_deliver(lg_loop *loop, lg_job *job) {
  lg_browser_catch_up(loop);
  lg_browser_push(loop, job, LEVEL_VISIBLE);
}

static browser_level level_of(lg_priority priority) {
  if (priority == LG_USER_VISIBLE) return LEVEL_VISIBLE;
  return priority == LG_USER_BLOCKING ? LEVEL_BLOCKING : LEVEL_BACKGROUND;
}

/* Takes the callback, and sets *made only on success. */
static inline int make_task(lg_loop *loop, lg_role role, const lg_callback *callback,
                            lg_job **made) {
  int status = lg_browser_check(loop);
  if (status) return lg_refuse(loop, callback, status);
  lg_job *job = lg_job_new(loop, role, callback);
  if (!job) return -ENOMEM;
  bool has_promise = role == LG_ROLE_TASK || role == LG_ROLE_YIELD;
  if (has_promise && !(job->promise = lg_promise_new(loop))) {
    lg_job_free(loop, job);
    return -ENOMEM;
  }
  *made = job;
  return 0;
}

int lg_post_task(lg_loop *loop, lg_priority priority, double delay_ms, lg_callback callback,
                 lg_promise **promise, lg_job **handle) {
  if ((unsigned)priority > LG_BACKGROUND || !(delay_ms >= 0 && delay_ms <= LG_MAX_DELAY_MS)) {
    return lg_refuse(loop, &callback, -EINVAL);
  }
  lg_job *job = NULL;
  int status = make_task(loop, promise ? LG_ROLE_TASK : LG_ROLE_CALL, &callback, &job);
  if (!job) return status;
  if (delay_ms >= 1) {
    job->host_state = browser_level_bits(level_of(priority)) | HAS_LEEWAY;
    status = lg_browser_delay(loop, job, (int64_t)delay_ms * LG_NS_PER_MS);
    if (status) return status;
  } else {
    lg_browser_catch_up(loop);
    lg_browser_push(loop, job, level_of(priority));
  }
  job->host_state |= IS_POSTED;
  if (promise) lg_promise_retain(*promise = job->promise);
  if (handle) *handle = job;
  return 0;
}

static void push_same_task(lg_loop *loop, lg_job *job) {
  job->host_state = browser_level_bits(LEVEL_SAME_TASK);
  lg_job_place(loop, job, browser_list(loop, LEVEL_SAME_TASK), LG_QUEUE_TASK, LG_READY);
}

/* A hidden job of the running task, which holds the promise. Takes the callback. */
static lg_job *continue_with(lg_promise *promise, const lg_callback *callback) {
  lg_job *job = lg_job_at(promise->loop, 0, LG_ROLE_CALL, callback);
  if (!job) return NULL;
  lg_promise_retain(job->promise = promise);
  job->flags = LG_JOB_HIDDEN;
  push_same_task(promise->loop, job);
  return job;
}

/* Resolves the running job's promise. Its input says whether the result is an error. */
static lg_result settle(lg_loop *loop, const lg_callback *self, lg_result input) {
  lg_result result = {input.kind, lg_retain(loop, self->data)};
  int status = lg_promise_resolve(loop->current->promise, 0, result);
  if (status) loop->pending_stop = status;
  return LG_OK(NULL);
}

static lg_result adopt_thenable(lg_loop *loop, const lg_callback *self, lg_result input) {
  return settle(loop, self, (lg_result){LG_THENABLE, input.value});
}

/* The promise to adopt is held by the next job. */
static lg_result adopt_promise(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)self, (void)input;
  lg_promise *source = lg_job_first(browser_list(loop, LEVEL_SAME_TASK))->promise;
  lg_promise_retain(source);
  /* Chromium rejects a task that returns its own promise, but never reports that. */
  if (source == loop->current->promise) source->flags |= LG_PROMISE_HANDLED;
  int status = lg_promise_resolve(loop->current->promise, 0, (lg_result){LG_PROMISE, source});
  if (status) loop->pending_stop = status;
  return LG_OK(NULL);
}

/* The checkpoint after a task's callback comes before its promise is resolved. */
int lg_browser_settle_task(lg_promise *promise, lg_result result) {
  lg_loop *loop = promise->loop;
  if (!lg_has(loop, LG_LIST_MICROTASKS) && !lg_has(loop, LG_LIST_REJECTED) &&
      result.kind <= LG_THROW) {
    return lg_promise_resolve(promise, 0, result);
  }
  bool adopts = result.kind == LG_PROMISE;
  lg_callback callback = {result.kind == LG_THENABLE ? adopt_thenable : settle,
                          .data = result.value};
  lg_job *job = continue_with(promise, adopts ? &(lg_callback){.fn = adopt_promise} : &callback);
  bool is_kept = job && (!adopts || continue_with(result.value, &(lg_callback){0}));
  if (is_kept && result.kind == LG_THROW) job->flags |= LG_JOB_THROWN;
  if (job && !is_kept) lg_job_cancel(loop, job);
  if (adopts) lg_promise_release(result.value);
  return is_kept ? 0 : -ENOMEM;
}

int lg_yield(lg_loop *loop, lg_callback name, lg_promise **promise) {
  lg_job *job = NULL;
  int status = make_task(loop, LG_ROLE_YIELD, &name, &job);
  if (!job) return status;
  browser_level level = browser_level_of(job);
  if (level != LEVEL_BLOCKING && level != LEVEL_BACKGROUND) level = LEVEL_VISIBLE;
  lg_browser_push(loop, job, level - 1); /* each of those levels comes just after its yields */
  lg_promise_retain(*promise = job->promise);
  return 0;
}

int lg_post_continuation(lg_loop *loop, lg_priority priority, lg_callback callback,
                         lg_job **handle) {
  if ((unsigned)priority > LG_BACKGROUND) return lg_refuse(loop, &callback, -EINVAL);
  lg_job *job = NULL;
  int status = make_task(loop, LG_ROLE_CALL, &callback, &job);
  if (!job) return status;
  lg_browser_push(loop, job, level_of(priority) - 1);
  if (handle) *handle = job;
  return 0;
}

static int compare_ages(const void *a, const void *b) {
  return (int32_t)((*(lg_job *const *)a)->task_number - (*(lg_job *const *)b)->task_number);
}

/* Queues a level's tasks again, oldest first, so that the recording has their new order too. */
static int sort_level(lg_loop *loop, browser_level level) {
  lg_link *list = browser_list(loop, level);
  size_t count = 0;
  LG_LIST_EACH(link, list) count++;
  if (count < 2) return 0;
  lg_job **jobs = (lg_job **)malloc(count * sizeof *jobs);
  if (!jobs) return -ENOMEM;
  count = 0;
  LG_LIST_EACH(link, list) jobs[count++] = (lg_job *)link;
  qsort((void *)jobs, count, sizeof *jobs, compare_ages);
  for (size_t i = 0; i < count; i++) lg_job_ready(loop, jobs[i], list, LG_QUEUE_TASK);
  free((void *)jobs);
  return 0;
}

int lg_tasks_set_priority(lg_loop *loop, lg_job *const *handles, size_t count,
                          lg_priority priority) {
  int status = (unsigned)priority > LG_BACKGROUND ? -EINVAL : lg_browser_check(loop);
  if (status || !count) return status;
  for (size_t i = 0; i < count; i++) {
    lg_job *job = handles[i];
    bool is_yield = browser_level_of(job) % 2 == LEVEL_VISIBLE_YIELD % 2;
    browser_level level = level_of(priority) - is_yield;
    job->host_state =
        browser_level_bits(level) | (job->host_state & (HAS_LEEWAY | HAS_LIST | IS_POSTED));
    if (!(job->host_state & HAS_LIST)) {
      lg_job_ready(loop, job, browser_list(loop, level), LG_QUEUE_TASK);
    } else if (job->id != LG_NO_ID) { /* it still waits for its time */
      lg_record(loop, (lg_event){.kind = LG_EVENT_REGROUPED,
                                 .id = job->id,
                                 .queue = LG_QUEUE_TASK,
                                 .group = lg_browser_group_of(loop, job)});
    }
  }
  status = sort_level(loop, level_of(priority));
  return status ? status : sort_level(loop, level_of(priority) - 1);
}

int lg_continue_task(lg_loop *loop, lg_callback callback, bool is_step) {
  int status = lg_browser_check(loop);
  if (status) return lg_refuse(loop, &callback, status);
  lg_job *job =
      lg_job_at(loop, is_step ? lg_describe(loop, &callback) : 0, LG_ROLE_CALL, &callback);
  if (!job) return -ENOMEM;
  job->flags = is_step ? 0 : LG_JOB_HIDDEN;
  push_same_task(loop, job);
  return 0;
}

int lg_before_drawing(lg_loop *loop, lg_callback callback) {
  int status = lg_page_change(loop, true, 0); /* which makes sure of a frame */
  if (status) return lg_refuse(loop, &callback, status);
  lg_job *job = lg_job_at(loop, 0, LG_ROLE_CALL, &callback);
  if (!job) return -ENOMEM;
  job->flags = LG_JOB_HIDDEN;
  lg_job_ready(loop, job, browser_list(loop, LIST_BEFORE_DRAWING), LG_QUEUE_ANIMATION_FRAME);
  return 0;
}

int lg_task_cancel(lg_loop *loop, lg_job *handle) {
  if (loop->closed) return 0;
  int status = lg_browser_check(loop);
  if (status) return status;
  if (handle->queue == LG_QUEUE_TASK && (handle->host_state & HAS_LIST)) {
    lg_browser_cancel_delayed(loop, handle);
  } else {
    lg_job_cancel(loop, handle);
  }
  return 0;
}

/* A message for an idle port becomes a task at once. Those after it become tasks only when one
 * of the port's messages has been handled: then all that are waiting do, or in Firefox the next. */

static void queue_message(lg_port *port) {
  lg_browser_deliver(port->loop, port->inbox[port->first + port->queued++]);
}

/* Its messages that are tasks go back to waiting. */
static void stop_port(lg_port *port) {
  lg_link *waiting = &port->loop->lists[LG_LIST_WAITING];
  for (size_t i = 0; i < port->queued; i++) {
    lg_job_ready(port->loop, port->inbox[port->first + i], waiting, LG_QUEUE_WAITING);
  }
  port->queued = 0;
}

void lg_browser_port_changed(lg_port *port, bool got_message) {
  (void)got_message;
  if (port->loop->serving_port == port) return;
  if (!port->started) stop_port(port);
  if (port->started && !port->queued && lg_port_has_mail(port)) queue_message(port);
}

int lg_browser_close_port(lg_port *port) {
  if (port->loop->rules.close_drops_messages) return lg_port_shut(port);
  if (port->other) port->other->other = NULL;
  port->other = NULL;
  return 0;
}

void lg_browser_take_message(lg_port *port) {
  port->loop->serving_port = port;
  lg_port_pop(port);
  port->queued--;
}

void lg_browser_message_handled(lg_port *port) {
  port->loop->serving_port = NULL;
  if (!port->started) stop_port(port);
  size_t most = port->loop->rules.message_bursts ? SIZE_MAX : 1;
  while (port->started && port->queued < most && port->first + port->queued < port->end) {
    queue_message(port);
  }
}
