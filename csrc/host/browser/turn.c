/* A page's event loop. Read turn() first; what it calls follows in the same order.
 *
 * The loop doesn't call callbacks. It hands them, one at a time, to the scheduler, which runs each
 * and then asks for the next. LG_RUN has one run, LG_RUN_ALL all that a call hands out, and
 * core/resumable.h shows how a function can pause there. */
#include "core/events.h"
#include "core/ports.h"
#include "core/resumable.h"
#include "host/browser/browser.h"

static lg_job *collect_tasks(lg_loop *loop, browser_state *browser);
static browser_level most_urgent_level(lg_loop *loop, const browser_state *browser);
static bool begin_frame_if_next(lg_loop *loop, const browser_state *browser, browser_level level);
static lg_job *take_task(lg_loop *loop, browser_state *browser, browser_level level);
static lg_job *sleep_or_end(lg_loop *loop, browser_state *browser);
static inline void end_task(lg_loop *loop, browser_state *browser);

/* Each turn does one thing. After every callback the microtasks run: see next(), below. */
static lg_job *turn(lg_loop *loop, browser_state *browser) {
  LG_RESUME(browser->turn_bookmark);
  for (;;) {
    LG_RUN_ALL(collect_tasks(loop, browser)); /* scripts run; due timers and I/O become tasks */
    browser_level level = most_urgent_level(loop, browser);
    if (begin_frame_if_next(loop, browser, level)) {
      LG_RUN_ALL(lg_browser_take_animation_callback(loop));            /* requestAnimationFrame */
      LG_RUN_ALL(lg_job_pop(browser_list(loop, LIST_BEFORE_DRAWING))); /* ResizeObserver */
      LG_RUN(lg_browser_draw_frame(loop));
      end_task(loop, browser);
    } else if (level < LEVEL_COUNT && (level == LEVEL_INPUT || !browser->frames.answers_input)) {
      LG_RUN(take_task(loop, browser, level)); /* a click, a timer, a message, ... */
      /* In Firefox, one task runs all the due timers. */
      if (loop->rules.timer_batch_ms) LG_RUN_ALL(lg_browser_next_of_batch(loop));
    } else if (lg_browser_may_idle(loop)) {
      LG_RUN(lg_browser_take_idle(loop)); /* requestIdleCallback */
    } else {
      LG_RUN(sleep_or_end(loop, browser));
    }
  }
  LG_END;
}

/* ---- The parts of a turn ---- */

/* The first level from this one on that has a task, or LEVEL_COUNT. */
static inline browser_level first_level(lg_loop *loop, browser_level level) {
  for (; level < LEVEL_VISIBLE; level++) { /* Each of these has one list, so this is quicker. */
    if (browser_has(loop, level)) return level;
  }
  while (level < LEVEL_COUNT && lg_list_empty(browser_front_list(loop, level))) level++;
  return level;
}

static lg_job *poll_for_io(lg_loop *loop, browser_state *browser, int64_t until_ns) {
  lg_job *stop = lg_wait(loop, until_ns);
  if (stop) return stop;
  browser->tasks_until_poll = browser->arrivals;
  browser->arrivals = 0;
  browser->polled_ns = loop->clock.now_ns;
  return NULL;
}

/* I/O is collected once the tasks that were waiting at the last poll have run. */
static lg_job *collect_tasks(lg_loop *loop, browser_state *browser) {
  if (lg_has(loop, LG_LIST_SCRIPT)) {
    loop->phase = LG_PHASE_SCRIPT;
    loop->reason = LG_REASON_SCRIPT;
    return lg_job_pop(&loop->lists[LG_LIST_SCRIPT]);
  }
  if (browser->frames.stage == FRAME_WANTED) lg_browser_watch_display(loop);
  if (browser->timers.count || browser->inputs.count) lg_browser_admit(loop);
  bool time_passed = loop->clock.is_virtual && browser->polled_ns != loop->clock.now_ns;
  if (browser->tasks_until_poll && !time_passed) return NULL;
  /* With nothing to run, the sleep at the end of the turn is the poll. Most tasks are visible
   * ones, so a look there first spares the search. */
  bool is_busy = browser_has(loop, LEVEL_VISIBLE) || browser_wants_idle_period(loop) ||
                 first_level(loop, LEVEL_INPUT) < LEVEL_COUNT;
  return is_busy ? poll_for_io(loop, browser, 0) : NULL;
}

/* Code takes no time on the virtual clock, so an input for this very moment may come before or
 * after any of the tasks that run at it. */
static bool input_comes_later(lg_loop *loop, const browser_state *browser) {
  const lg_link *inputs = browser_list(loop, LEVEL_INPUT);
  if (!loop->clock.is_virtual || browser->input_ns != loop->clock.now_ns ||
      inputs->next != inputs->previous || browser->frames.answers_input ||
      first_level(loop, LEVEL_INPUT + 1) == LEVEL_COUNT) {
    return false;
  }
  loop->by_chance = true;
  return lg_choose(loop, LG_CHOICE_INPUT, 2);
}

static browser_level most_urgent_level(lg_loop *loop, const browser_state *browser) {
  bool has_input = browser_has(loop, LEVEL_INPUT) && !input_comes_later(loop, browser);
  return has_input ? LEVEL_INPUT : first_level(loop, LEVEL_INPUT + 1);
}

/* A frame waits in line like a task, unless it is urgent. Input goes before it either way. */
static bool begin_frame_if_next(lg_loop *loop, const browser_state *browser, browser_level level) {
  if (browser->frames.stage != FRAME_QUEUED || level == LEVEL_INPUT) return false;
  bool is_first =
      level < LEVEL_COUNT && lg_job_first(browser_front_list(loop, level)) == browser->frames.place;
  if (!is_first && !lg_browser_frame_is_urgent(loop)) return false;
  lg_browser_begin_frame(loop, !is_first);
  return true;
}

static lg_reason reason_for(lg_loop *loop, browser_level level) {
  if (level == LEVEL_INPUT) return LG_REASON_INPUT;
  if (browser_of(loop)->over_budget) return LG_REASON_OVER_BUDGET;
  if (browser_front_list(loop, level) != browser_list(loop, level)) return LG_REASON_TASK_SOURCE;
  browser_level next = first_level(loop, level + 1);
  if (next == LEVEL_COUNT) return LG_REASON_TASK_OLDEST;
  bool is_yield = level % 2 == LEVEL_VISIBLE_YIELD % 2;
  return is_yield && next == level + 1 ? LG_REASON_CONTINUATION : LG_REASON_TASK_PRIORITY;
}

static inline lg_job *begin_task(lg_loop *loop, browser_state *browser, lg_job *job,
                                 browser_level level) {
  loop->phase = LG_PHASE_TASK;
  loop->inherited = browser->task_bits = browser_level_bits(level);
  browser->in_input = level == LEVEL_INPUT;
  if (lg_job_is_timer(job)) {
    lg_browser_take_timer(loop, job);
  } else {
    lg_list_remove(&job->link);
    if (job->role == LG_ROLE_MESSAGE) lg_browser_take_message(job->port);
  }
  return job;
}

static lg_job *take_task(lg_loop *loop, browser_state *browser, browser_level level) {
  if (loop->recorder.on) {
    loop->reason = reason_for(loop, level);
    loop->by_chance |= level != LEVEL_INPUT && lg_browser_frame_is_unsettled(loop);
  }
  browser->tasks_until_poll -= browser->tasks_until_poll > 0;
  return begin_task(loop, browser, lg_job_first(browser_front_list(loop, level)), level);
}

static lg_job *sleep_or_end(lg_loop *loop, browser_state *browser) {
  lg_job *stop = lg_stop_run(loop, LG_STOP_DONE);
  if (lg_is_held(loop) || browser->frames.stage || browser_wants_idle_period(loop)) {
    int64_t wake_ns = earlier(lg_browser_input_wake_ns(loop), lg_browser_page_wake_ns(loop));
    stop = poll_for_io(loop, browser, lg_browser_sleep_until_ns(loop, wake_ns));
  }
  /* A page outlives its errors, so the first is reported only at the end. */
  return stop && loop->stop == LG_STOP_DONE && loop->failed ? lg_stop_run(loop, LG_STOP_FAILED)
                                                            : stop;
}

/* ---- After each callback ---- */

/* The simulation offered to hold back each of the last completions of I/O. If their callbacks have
 * started nothing, that would have given the same order, so a search need not try it. */
LG_RARE static void review_spare_choices(lg_loop *loop, const browser_state *browser) {
  bool has_started_more = browser->arrivals || browser->timers.count || browser->inputs.count ||
                          browser->frames.stage || browser_wants_idle_period(loop) ||
                          loop->member || loop->outside->next_ns(loop) != LG_NEVER;
  if (has_started_more) {
    loop->chooser.spare_count = 0;
  } else if (first_level(loop, LEVEL_INPUT) == LEVEL_COUNT) {
    lg_chooser_drop_spare(&loop->chooser);
  }
}

static inline void end_task(lg_loop *loop, browser_state *browser) {
  if (browser->to_repeat) lg_browser_repeat(loop);
  if (lg_has(loop, LG_LIST_HANDLED_LATE)) lg_browser_catch_up(loop);
  if (loop->serving_port) lg_browser_message_handled(loop->serving_port);
  /* An input that a policy ran in the middle of a frame waits for no other. */
  if (browser->in_input && browser->frames.stage && browser->frames.stage != FRAME_RUNNING) {
    browser->frames.answers_input = true;
  }
  browser->in_input = false;
  if (browser->idling) browser->idling = browser_wants_idle_period(loop);
  browser->nesting = 0;
  browser->task_step = LG_NO_ID;
  loop->inherited = browser->task_bits = browser_level_bits(LEVEL_VISIBLE);
  if (loop->chooser.spare_count) review_spare_choices(loop, browser);
}

static lg_result note_checkpoint(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)self, (void)input;
  browser_of(loop)->will_checkpoint = false;
  return LG_OK(NULL);
}

/* The rest wait for the next checkpoint, which an empty task makes sure of. */
LG_RARE static lg_job *put_off(lg_loop *loop, browser_state *browser) {
  lg_renew_budget(loop);
  browser->over_budget = true;
  if (browser->will_checkpoint) return NULL;
  lg_browser_catch_up(loop);
  if (browser->timers.count) lg_browser_admit_timers(loop);
  browser->will_checkpoint = lg_browser_push_hidden(loop, note_checkpoint);
  return NULL;
}

/* In Firefox only a promise's reaction carries a priority of its own. Other microtasks and error
 * listeners see the task's, which the first promise job wipes out. */
static void inherit_from(lg_loop *loop, browser_state *browser, const lg_job *microtask) {
  loop->inherited = microtask->host_state & GROUP_BITS;
  if (loop->rules.thenables_inherit) return;
  bool is_promise_job = microtask->role != LG_ROLE_CALL;
  if (is_promise_job) browser->task_bits = browser_level_bits(LEVEL_VISIBLE);
  if (!is_promise_job || microtask->role == LG_ROLE_THENABLE) loop->inherited = browser->task_bits;
}

static bool has_more_in_batch(const lg_loop *loop) {
  return browser_has(loop, LEVEL_SAME_TASK) || browser_has(loop, LIST_BATCH) ||
         browser_has(loop, LIST_ANIMATING);
}

static lg_job *checkpoint(lg_loop *loop, browser_state *browser) {
  if (loop->rules.drain == LG_DRAIN_BATCH && has_more_in_batch(loop)) return NULL;
  /* The task that starts a batch of timers is no callback, so it earns no new budget. */
  if (browser->over_budget && browser_has(loop, LIST_BATCH) && !browser->batch_size) return NULL;
  if (!loop->budget_left && lg_has(loop, LG_LIST_MICROTASKS)) return put_off(loop, browser);
  lg_job *job = lg_job_pop(&loop->lists[LG_LIST_MICROTASKS]);
  if (job) {
    loop->budget_left--;
    loop->reason = LG_REASON_MICROTASKS_FIRST;
    inherit_from(loop, browser, job);
    return job;
  }
  lg_renew_budget(loop);
  browser->over_budget = false;
  if (lg_has(loop, LG_LIST_REJECTED)) lg_browser_queue_reports(loop);
  return NULL;
}

/* One task may have several callbacks, such as the listeners of a click. */
static lg_job *continue_task(lg_loop *loop, browser_state *browser) {
  while (browser->last_to_report && !browser_has(loop, LEVEL_SAME_TASK))
    lg_browser_report_next(loop);
  lg_job *job = lg_job_pop(browser_list(loop, LEVEL_SAME_TASK));
  if (!job) return NULL;
  loop->reason = job->role == LG_ROLE_LISTENER ? browser->listening_to : LG_REASON_SAME_TASK;
  if (loop->rules.drain == LG_DRAIN_BATCH && lg_has(loop, LG_LIST_MICROTASKS)) {
    loop->reason = LG_REASON_NO_DRAIN;
  }
  loop->inherited = browser->task_bits;
  /* What a hidden job schedules descends from the listener before it. */
  if (job->flags & LG_JOB_HIDDEN) loop->recorder.running = browser->task_step;
  return job;
}

LG_APART static lg_job *after_checkpoint(lg_loop *loop, browser_state *browser) {
  lg_job *job = continue_task(loop, browser);
  if (!job && browser->frames.stage != FRAME_RUNNING) end_task(loop, browser);
  if (!job) job = turn(loop, browser);
  browser->checkpoint_due = !lg_is_stop(loop, job);
  return job;
}

static lg_job *next(lg_loop *loop) {
  browser_state *browser = browser_of(loop);
  if (lg_has(loop, LG_LIST_EMITTING)) { /* the listeners of an uncaught error */
    browser->in_error = true;
    if (!loop->rules.thenables_inherit) loop->inherited = browser->task_bits;
    return lg_next_listener(loop);
  }
  lg_job *job = browser->checkpoint_due ? checkpoint(loop, browser) : NULL;
  return job ? job : after_checkpoint(loop, browser);
}

/* ---- The rest of the table that the core calls: core/host.h explains each member ---- */

static void take(lg_loop *loop, lg_job *job, bool is_offered) {
  browser_state *browser = browser_of(loop);
  browser->checkpoint_due = true;
  if (job->queue == LG_QUEUE_MICROTASK) {
    lg_list_remove(&job->link);
    inherit_from(loop, browser, job);
    return;
  }
  if (!is_offered) end_task(loop, browser);
  begin_task(loop, browser, job, browser_level_of(job));
}

LG_APART static void end_round_and_report(lg_loop *loop, const lg_job *job, lg_result outcome) {
  browser_state *browser = browser_of(loop);
  if (browser->to_repeat && job->queue != LG_QUEUE_MICROTASK) lg_browser_end_round(loop);
  if (outcome.kind == LG_THROW) lg_browser_uncaught(loop, outcome.value);
  browser->in_error = false;
}

static void finish(lg_loop *loop, lg_job *job, lg_result outcome) {
  browser_state *browser = browser_of(loop);
  if (job->queue != LG_QUEUE_MICROTASK) {
    if (job->flags & LG_JOB_HIDDEN) {
      loop->recorder.running = LG_NO_ID;
    } else if (!browser->in_error) {
      browser->task_step = loop->recorder.running;
    }
  }
  if (browser->to_repeat || browser->in_error || outcome.kind == LG_THROW) {
    end_round_and_report(loop, job, outcome);
  }
}

/* Code outside the loop is like a script: a checkpoint follows it. */
static void resume(lg_loop *loop, bool touched) {
  browser_of(loop)->checkpoint_due |= touched;
  if (browser_has(loop, LIST_DUE)) lg_browser_want_batch(loop);
}

static void init(lg_loop *loop) {
  for (int i = 0; i < LIST_COUNT; i++) lg_list_init(browser_list(loop, i));
  for (int i = 0; i < LG_TASK_SOURCES; i++) {
    browser_of(loop)->ranks_sources |= loop->rules.source_ranks[i] > 0;
  }
  lg_browser_init_page(loop);
}

static void destroy(lg_loop *loop) {
  browser_state *browser = browser_of(loop);
  browser_timer_list *list = NULL;
  for (size_t i = 0; (list = browser_timer_list_at(loop, i)); i++)
    lg_slab_give(&browser->list_memory, list);
  lg_heap_destroy(&browser->timers);
  lg_heap_destroy(&browser->inputs);
  lg_slab_destroy(&browser->list_memory);
}

static lg_link *list_at(lg_loop *loop, size_t index) {
  if (index < LIST_COUNT) return browser_list(loop, (int)index);
  browser_timer_list *list = browser_timer_list_at(loop, index - LIST_COUNT);
  return list ? &list->timers : NULL;
}

static bool has_work(lg_loop *loop) {
  int list = 0;
  while (list < LIST_COUNT && !browser_has(loop, list)) list++;
  return list < LIST_COUNT;
}

/* Only the callbacks of one frame share a turn. */
static bool begins_turn(const lg_step *step, lg_phase last_phase, bool repeats) {
  return repeats || step->phase != LG_PHASE_RENDER || last_phase != LG_PHASE_RENDER;
}

static bool could_swap(const lg_event *events, const lg_step *task, const lg_step *rival) {
  bool is_io = events[events[task->begin].id].detail == LG_NEVER ||
               events[events[rival->begin].id].detail == LG_NEVER;
  if (is_io && rival->ready_ns - task->started_ns <= LG_NS_PER_MS) return true;
  return rival->role == LG_ROLE_INPUT ||
         (task->queue == LG_QUEUE_ANIMATION_FRAME) != (rival->queue == LG_QUEUE_ANIMATION_FRAME);
}

const lg_host lg_browser_host = {
    .events = LG_BIT(LG_UNCAUGHT_EXCEPTION) | LG_BIT(LG_UNHANDLED_REJECTION) |
              LG_BIT(LG_REJECTION_HANDLED),
    .state_size = sizeof(browser_state),
    .init = init,
    .destroy = destroy,
    .list_at = list_at,
    .resume = resume,
    .next = next,
    .finish = finish,
    .add_ready = lg_browser_add_ready,
    .give_back = lg_browser_give_back,
    .take = take,
    .coerce_delay = lg_browser_coerce_delay,
    .start_timer = lg_browser_start_timer,
    .timer_cleared = lg_browser_timer_cleared,
    .deliver = lg_browser_deliver,
    .deliver_close = lg_browser_deliver,
    .port_changed = lg_browser_port_changed,
    .close_port = lg_browser_close_port,
    .settle_task = lg_browser_settle_task,
    .has_work = has_work,
    .first_timer_ns = lg_browser_first_timer_ns,
    .next_due_ns = lg_browser_next_due_ns,
    .group_of = lg_browser_group_of,
    .snapshot = lg_browser_snapshot,
    .annotate = lg_browser_annotate,
    .recall = lg_browser_recall,
    .begins_turn = begins_turn,
    .could_swap = could_swap,
};
