/* A page tells its listeners of an uncaught error at once, and of rejections in a later task. */
#include "core/events.h"
#include "core/promise.h"
#include "host/browser/browser.h"

void lg_browser_uncaught(lg_loop *loop, void *error) {
  if (!browser_of(loop)->in_error && lg_emit(loop, LG_UNCAUGHT_EXCEPTION, LG_FAIL(error))) {
    lg_release(loop, error);
  } else {
    lg_fail(loop, error);
  }
}

/* These run inside the callback that reports the error, so they are no steps of their own. It
 * calls copies of the listeners, which may add and remove listeners. */
static int call_error_listeners(lg_loop *loop, void *error) {
  lg_link *listeners = &loop->lists[LG_LIST_LISTENERS + LG_UNCAUGHT_EXCEPTION];
  size_t count = 0;
  LG_LIST_EACH(link, listeners) count++;
  lg_callback *copies = calloc(count + 1, sizeof *copies);
  if (!copies) return -ENOMEM;
  const lg_link *link = listeners->next;
  for (size_t i = 0; i < count; i++, link = link->next) {
    copies[i] = lg_callback_copy(loop, &((const lg_job *)link)->callback);
  }
  int status = 0;
  for (const lg_callback *copy = copies; copy < copies + count; copy++) {
    bool is_over = status || loop->closed; /* outside a run, a listener may close the loop */
    lg_result result = is_over ? LG_OK(NULL) : copy->fn(loop, copy, LG_FAIL(error));
    if (result.kind == LG_ABORT) status = -EINTR;
    if (result.kind == LG_THROW) {
      lg_fail(loop, result.value);
    } else {
      lg_result_release(loop, result);
    }
    lg_callback_release(loop, copy);
  }
  free(copies);
  return status;
}

int lg_report_error(lg_loop *loop, void *error) {
  int status = lg_browser_check(loop);
  browser_state *browser = browser_of(loop);
  if (!status && (browser->in_error || !lg_has(loop, LG_LIST_LISTENERS + LG_UNCAUGHT_EXCEPTION))) {
    lg_fail(loop, error);
    return 0;
  }
  if (!status) {
    browser->in_error = true;
    status = call_error_listeners(loop, error);
    browser->in_error = false;
  }
  lg_release(loop, error);
  return status;
}

/* Unlike an error's listeners, these get a checkpoint each. */
static bool emit_in_task(lg_loop *loop, lg_loop_event event, lg_promise *promise) {
  browser_of(loop)->listening_to =
      event == LG_UNHANDLED_REJECTION ? LG_REASON_UNHANDLED_REJECTION : LG_REASON_REJECTION_HANDLED;
  bool heard = lg_emit(loop, event, (lg_result){LG_PROMISE, promise});
  lg_list_splice(browser_list(loop, LEVEL_SAME_TASK), &loop->lists[LG_LIST_EMITTING]);
  return heard;
}

static lg_result tell_handled(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)self, (void)input;
  emit_in_task(loop, LG_REJECTION_HANDLED, loop->current->promise);
  return LG_OK(NULL);
}

void lg_browser_queue_handled(lg_loop *loop) {
  for (lg_job *job; (job = lg_job_pop(&loop->lists[LG_LIST_HANDLED_LATE]));) {
    job->callback.fn = tell_handled;
    job->flags = LG_JOB_HIDDEN;
    lg_browser_push(loop, job, LEVEL_VISIBLE);
  }
}

static lg_result begin_reports(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)self, (void)input;
  browser_of(loop)->last_to_report = loop->current->promise;
  return LG_OK(NULL);
}

/* One task reports all that a checkpoint left unhandled. */
void lg_browser_queue_reports(lg_loop *loop) {
  lg_browser_catch_up(loop);
  lg_job *task = lg_browser_push_hidden(loop, begin_reports);
  if (!task) return;
  task->promise = ((lg_job *)loop->lists[LG_LIST_REJECTED].previous)->promise;
  lg_promise_retain(task->promise);
  lg_start_reporting(loop);
}

/* A promise counts as reported only once its listeners are done, so a handler that they attach
 * causes no rejection_handled. */
void lg_browser_report_next(lg_loop *loop) {
  browser_state *browser = browser_of(loop);
  lg_job *job = lg_job_first(&loop->lists[LG_LIST_REPORTING]);
  lg_promise *promise = job->promise;
  bool is_new = browser->reported != job && !(promise->flags & LG_PROMISE_HANDLED);
  if (is_new && emit_in_task(loop, LG_UNHANDLED_REJECTION, promise)) {
    browser->reported = job;
    return;
  }
  browser->reported = NULL;
  if (promise == browser->last_to_report) browser->last_to_report = NULL;
  lg_pop_tracked(loop, LG_LIST_REPORTING);
  /* A browser's console takes its complaint back if a handler comes after all. */
  if (is_new) lg_fail_unless_handled(promise);
  lg_promise_release(promise);
}
