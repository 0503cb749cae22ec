/* Firefox's timers, under the rule timer_batch_ms. A due timer is no task: it waits in LIST_DUE.
 * One hidden task, the "starter", makes a batch of all that are due by the time that it runs. */
#include "core/timer.h"
#include "host/browser/browser.h"

static lg_result start_batch(lg_loop *loop, const lg_callback *self, lg_result input);

static void queue_starter(lg_loop *loop, browser_state *browser) {
  lg_job *starter = lg_job_hidden(loop, start_batch);
  if (!starter) { /* The run stops, and the next one asks again. */
    browser->starter_count = browser->wants_batch = false;
    return;
  }
  browser->arrivals++;
  starter->task_number = browser->starter_number = browser->task_count++;
  lg_job_ready(loop, starter, browser_source_list(loop, LG_SOURCE_TIMER), LG_QUEUE_TASK);
}

/* A starter that is no longer wanted stays in line, and may serve a later timer. Only one is a task
 * at any time: the next becomes one as that begins. */
static lg_result start_batch(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)self, (void)input;
  browser_state *browser = browser_of(loop);
  if (--browser->starter_count) queue_starter(loop, browser);
  if (!browser->wants_batch) return LG_OK(NULL);
  if (browser->timers.count) lg_browser_admit_timers(loop);
  browser->wants_batch = false;
  browser->batch_began_ns = lg_clock_now(&loop->clock);
  browser->batch_size = 0;
  lg_list_splice(browser_list(loop, LIST_BATCH), browser_list(loop, LIST_DUE));
  return LG_OK(NULL);
}

uint32_t lg_browser_want_batch(lg_loop *loop) {
  browser_state *browser = browser_of(loop);
  bool was_wanted = browser->wants_batch;
  browser->wants_batch = true;
  if (!was_wanted && !browser->starter_count++) queue_starter(loop, browser);
  return browser->starter_number;
}

/* Clearing the earliest timer calls its starter off, and the next timer gets a new one. */
void lg_browser_batch_lost(lg_loop *loop, const lg_timer *timer) {
  const lg_link *neighbour = timer->link.previous;
  bool was_first = neighbour == browser_list(loop, LIST_BATCH) ||
                   (neighbour == browser_list(loop, LIST_DUE) && !browser_has(loop, LIST_BATCH));
  if (!was_first || browser_of(loop)->in_batch) return;
  browser_of(loop)->wants_batch = false;
  if (browser_has(loop, LIST_DUE)) lg_browser_want_batch(loop);
}

static bool has_posted_tasks(const lg_loop *loop) {
  for (int level = LEVEL_BLOCKING_YIELD; level < LEVEL_VISIBLE; level++) {
    if (browser_has(loop, level)) return true;
  }
  LG_LIST_EACH(link, browser_list(loop, LEVEL_VISIBLE)) {
    const lg_job *job = (lg_job *)link;
    if (!lg_job_is_timer(job) && (job->host_state & IS_POSTED)) return true;
  }
  return false;
}

/* The rest of the batch goes back to wait, in front of the timers that have fallen due since. */
static void end_batch(lg_loop *loop) {
  enum { MAX_RENUMBERED = 256 };
  lg_link *batch = browser_list(loop, LIST_BATCH);
  lg_link *due = browser_list(loop, LIST_DUE);
  uint32_t number = lg_browser_want_batch(loop);
  lg_list_splice(batch, due);
  /* This is only for snapshots, so it is left undone where it would take long. */
  size_t count = 0;
  for (lg_link *link = batch->next; link != batch && count <= MAX_RENUMBERED; link = link->next) {
    count++;
  }
  if (count > MAX_RENUMBERED) lg_list_splice(due, batch);
  for (lg_timer *timer; (timer = lg_job_first(batch));) {
    timer->task_number = number;
    lg_job_ready(loop, timer, due, LG_QUEUE_TASK);
  }
}

lg_job *lg_browser_next_of_batch(lg_loop *loop) {
  browser_state *browser = browser_of(loop);
  lg_timer *timer = lg_job_first(browser_list(loop, LIST_BATCH));
  browser->in_batch = false;
  if (!timer) return NULL;
  int64_t taken_ns = lg_clock_now(&loop->clock) - browser->batch_began_ns;
  bool is_first = !browser->batch_size++;
  if (!is_first &&
      (taken_ns >= loop->rules.timer_batch_ms * LG_NS_PER_MS || has_posted_tasks(loop))) {
    end_batch(loop);
    /* The batch is over, so a checkpoint that was put off until then is due. */
    return loop->rules.drain == LG_DRAIN_BATCH ? lg_job_hidden(loop, NULL) : NULL;
  }
  browser->in_batch = true;
  if (!is_first) loop->reason = LG_REASON_TIMER_BATCH;
  lg_browser_take_timer(loop, timer);
  return timer;
}
