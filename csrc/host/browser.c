/* The browser's loop: one task, with a microtask checkpoint after each of its callbacks, and then
 * the most urgent of the waiting tasks, a frame or an idle callback. */
#include "host/browser.h"

#include "core/events.h"
#include "core/promise.h"
#include "core/scheduler.h"
#include "host/ports.h"
#include "io/io.h"

/* ---- Errors and rejections ---- */

static void uncaught(lg_loop *loop, const browser_state *browser, void *error) {
  if (!browser->in_error && lg_emit(loop, LG_UNCAUGHT_EXCEPTION, LG_FAIL(error))) {
    lg_release(loop, error);
  } else {
    lg_fail(loop, error);
  }
}

/* Calls copies of the listeners, which may add and remove listeners. */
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
  if (!status && (browser->in_error || !has(loop, LG_LIST_LISTENERS + LG_UNCAUGHT_EXCEPTION))) {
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
  lg_list_splice(browser_queue(loop, LEVEL_SAME_TASK), &loop->lists[LG_LIST_EMITTING]);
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
  browser_of(loop)->reports_left = loop->current->group;
  return LG_OK(NULL);
}

/* One task reports all that a checkpoint left unhandled. */
static void queue_reports(lg_loop *loop) {
  lg_browser_catch_up(loop);
  lg_job *task = lg_browser_push_hidden(loop, begin_reports);
  if (!task) return;
  LG_LIST_EACH(link, &loop->lists[LG_LIST_REJECTED]) task->group++;
  lg_start_reporting(loop);
}

/* A promise counts as reported only once its listeners are done, so a handler that they attach
 * causes no rejection_handled. */
static void report_next(lg_loop *loop, browser_state *browser) {
  lg_job *job = lg_job_first(&loop->lists[LG_LIST_REPORTING]);
  lg_promise *promise = job->promise;
  if (browser->reported == job || (promise->flags & LG_PROMISE_HANDLED)) {
    browser->reported = NULL;
    browser->reports_left--;
    lg_promise_release(lg_pop_tracked(loop, LG_LIST_REPORTING));
    return;
  }
  browser->reported = job;
  if (!emit_in_task(loop, LG_UNHANDLED_REJECTION, promise)) {
    lg_fail(loop, lg_retain(loop, promise->value));
  }
}

/* ---- Choosing ---- */

static browser_level first_level(lg_loop *loop, browser_level level) {
  while (level < LEVEL_COUNT && lg_list_empty(browser_queue(loop, level))) level++;
  return level;
}

static lg_reason reason_for(lg_loop *loop, browser_level level) {
  if (level == LEVEL_INPUT) return LG_REASON_INPUT;
  browser_level next = first_level(loop, level + 1);
  if (next == LEVEL_COUNT) return LG_REASON_TASK_OLDEST;
  bool is_yield = level % 2 == LEVEL_VISIBLE_YIELD % 2;
  return is_yield && next == level + 1 ? LG_REASON_CONTINUATION : LG_REASON_TASK_PRIORITY;
}

static lg_job *take_task(lg_loop *loop, browser_state *browser, browser_level level) {
  static const uint8_t priorities[LEVEL_COUNT] = {[LEVEL_BLOCKING] = LG_USER_BLOCKING,
                                                  [LEVEL_BACKGROUND] = LG_BACKGROUND};
  lg_job *job = lg_job_first(browser_queue(loop, level));
  loop->phase = LG_PHASE_TASK;
  loop->inherited = browser->priority = priorities[level];
  if (loop->recorder.on) {
    loop->reason = reason_for(loop, level);
    loop->by_chance |= level != LEVEL_INPUT && lg_browser_frame_is_loose(loop);
  }
  browser->in_input = level == LEVEL_INPUT;
  browser->round_left -= browser->round_left > 0;
  if (lg_job_is_timer(job)) {
    lg_browser_take_timer(loop, job);
  } else {
    lg_list_remove(&job->link);
    if (job->role == LG_ROLE_MESSAGE) lg_browser_take_message(loop, job);
  }
  return job;
}

/* Code takes no time on the virtual clock, so an input for this very moment may come before or
 * after any of the tasks that run at it. */
static bool input_comes_later(lg_loop *loop, const browser_state *browser) {
  const lg_link *inputs = browser_queue(loop, LEVEL_INPUT);
  if (!loop->clock.is_virtual || browser->input_ns != loop->clock.now_ns ||
      inputs->next != inputs->previous || browser->frames.answers_input ||
      first_level(loop, LEVEL_INPUT + 1) == LEVEL_COUNT) {
    return false;
  }
  loop->by_chance = true;
  return lg_choose(loop, LG_CHOICE_INPUT, 2);
}

/* Takes a task or an idle callback, or begins a frame. */
static lg_job *choose(lg_loop *loop, browser_state *browser) {
  const browser_frames *frames = &browser->frames;
  browser_level level = first_level(loop, LEVEL_INPUT);
  if (level == LEVEL_INPUT) {
    if (!input_comes_later(loop, browser)) return take_task(loop, browser, level);
    level = first_level(loop, LEVEL_INPUT + 1);
  }
  if (frames->stage == FRAME_QUEUED) {
    bool is_next = lg_job_first(browser_queue(loop, level)) == frames->place;
    if (is_next || lg_browser_frame_is_urgent(loop)) {
      lg_browser_begin_frame(loop, !is_next);
      return NULL;
    }
  }
  if (frames->answers_input) return NULL;
  return level < LEVEL_COUNT ? take_task(loop, browser, level) : lg_browser_take_idle(loop);
}

static void end_task(lg_loop *loop, browser_state *browser) {
  if (has(loop, LG_LIST_HANDLED_LATE)) lg_browser_catch_up(loop);
  if (loop->ports.serving) lg_browser_message_handled(loop);
  if (browser->in_input && browser->frames.stage) browser->frames.answers_input = true;
  browser->in_input = false;
  if (browser->idling) browser->idling = browser_wants_idle_period(loop);
  browser->nesting = 0;
  browser->task_step = LG_NO_ID;
  loop->inherited = browser->priority = LG_USER_VISIBLE;
}

static void admit(lg_loop *loop, const browser_state *browser) {
  if (browser->frames.stage == FRAME_WANTED) lg_browser_watch_display(loop);
  if (loop->timers.heap.count || loop->timers.inputs.count) lg_browser_admit(loop);
}

/* I/O is collected once the tasks that were waiting at the last poll have had their turn. */
static bool poll_for_io(lg_loop *loop, browser_state *browser, int64_t until_ns, int *stop) {
  if (!lg_wait(loop, until_ns, stop)) return false;
  browser->round_left = browser->arrivals;
  browser->arrivals = 0;
  browser->polled_ns = loop->clock.now_ns;
  return true;
}

static bool sleep_or_end(lg_loop *loop, browser_state *browser, int *stop) {
  if (!lg_is_held(loop) && !browser->frames.stage && !browser_wants_idle_period(loop)) {
    *stop = LG_STOP_DONE;
  } else {
    int64_t wake_ns = earlier(lg_browser_input_wake_ns(loop), lg_browser_page_wake_ns(loop));
    if (poll_for_io(loop, browser, lg_browser_sleep_until_ns(loop, wake_ns), stop)) return true;
  }
  /* A page outlives its errors, so the first is reported only at the end. */
  if (*stop == LG_STOP_DONE && loop->failed) *stop = LG_STOP_FAILED;
  return false;
}

/* Completions that came together and started nothing would have run in the same order if some of
 * them had been held back. */
static void review_spare_choices(lg_loop *loop, const browser_state *browser) {
  bool has_started_more = browser->arrivals || loop->timers.heap.count ||
                          loop->timers.inputs.count || browser->frames.stage ||
                          browser_wants_idle_period(loop) || loop->ports.signalled ||
                          loop->member || lg_io_next_ns(loop) != LG_NEVER;
  if (has_started_more) {
    loop->chooser.spare_count = 0;
  } else if (first_level(loop, LEVEL_INPUT) == LEVEL_COUNT) {
    lg_chooser_drop_spare(&loop->chooser);
  }
}

/* False, with *stop set, if the run must return. */
static bool start_task(lg_loop *loop, browser_state *browser, lg_job **job, int *stop) {
  end_task(loop, browser);
  if (loop->chooser.spare_count) review_spare_choices(loop, browser);
  if ((*job = lg_job_pop(&loop->lists[LG_LIST_SCRIPT]))) {
    loop->phase = LG_PHASE_SCRIPT;
    loop->reason = LG_REASON_SCRIPT;
    return true;
  }
  for (;;) {
    admit(loop, browser);
    bool time_passed = loop->clock.is_virtual && browser->polled_ns != loop->clock.now_ns;
    if (!browser->round_left || time_passed) {
      /* With nothing to run, the sleep below is the poll. */
      bool is_busy =
          first_level(loop, LEVEL_INPUT) < LEVEL_COUNT || browser_wants_idle_period(loop);
      if (is_busy && !poll_for_io(loop, browser, 0, stop)) return false;
    }
    if ((*job = choose(loop, browser)) || browser->frames.stage == FRAME_RUNNING) return true;
    if (!sleep_or_end(loop, browser, stop)) return false;
  }
}

static lg_job *continue_task(lg_loop *loop, const browser_state *browser) {
  lg_job *job = lg_job_pop(browser_queue(loop, LEVEL_SAME_TASK));
  loop->reason = job->role == LG_ROLE_LISTENER ? browser->listening_to : LG_REASON_SAME_TASK;
  loop->inherited = browser->priority;
  /* What a hidden job schedules descends from the listener before it. */
  if (job->flags & LG_JOB_HIDDEN) loop->recorder.running = browser->task_step;
  return job;
}

static lg_job *take_animation_callback(lg_loop *loop, const browser_state *browser) {
  loop->reason = browser->frames.reason;
  loop->inherited = LG_USER_VISIBLE;
  return lg_job_pop(&loop->lists[LG_LIST_ANIMATING]);
}

static lg_job *next(lg_loop *loop, int *stop) {
  browser_state *browser = browser_of(loop);
  lg_job *job = NULL;
  if (has(loop, LG_LIST_EMITTING)) {
    browser->in_error = true;
    return lg_next_listener(loop);
  }
  if (browser->checkpoint_due) {
    if ((job = lg_job_pop(&loop->lists[LG_LIST_MICROTASKS]))) {
      loop->reason = LG_REASON_MICROTASKS_FIRST;
      loop->inherited = job->host_state;
      return job;
    }
    if (has(loop, LG_LIST_REJECTED)) queue_reports(loop);
  }
  while (!job) {
    if (!lg_list_empty(browser_queue(loop, LEVEL_SAME_TASK))) {
      job = continue_task(loop, browser);
    } else if (browser->reports_left) {
      report_next(loop, browser);
    } else if (browser->frames.stage != FRAME_RUNNING) {
      if (!start_task(loop, browser, &job, stop)) break;
    } else if (!(job = take_animation_callback(loop, browser)) &&
               (*stop = lg_browser_end_frame(loop))) {
      break;
    }
  }
  browser->checkpoint_due = job != NULL;
  return job;
}

static void finish(lg_loop *loop, lg_job *job, lg_result outcome) {
  browser_state *browser = browser_of(loop);
  if (job->queue != LG_QUEUE_MICROTASK) {
    if (browser->to_repeat) lg_browser_repeat(loop);
    if (job->flags & LG_JOB_HIDDEN) {
      loop->recorder.running = LG_NO_ID;
    } else if (!browser->in_error) {
      browser->task_step = loop->recorder.running;
    }
  }
  if (outcome.kind == LG_THROW) uncaught(loop, browser, outcome.value);
  browser->in_error = false;
}

/* Code outside the loop is like a script: a checkpoint follows it. */
static void resume(lg_loop *loop, bool touched) { browser_of(loop)->checkpoint_due |= touched; }

const lg_host lg_browser_host = {
    .kind = LG_HOST_BROWSER,
    .state_size = sizeof(browser_state),
    .init = lg_browser_init_page,
    .resume = resume,
    .next = next,
    .finish = finish,
    .coerce_delay = lg_browser_coerce_delay,
    .start_timer = lg_browser_start_timer,
    .timer_cleared = lg_browser_timer_cleared,
    .deliver = lg_browser_deliver,
    .deliver_close = lg_browser_deliver,
    .settle_task = lg_browser_settle_task,
};
