/* What waits for a time in the browser. Jobs that are due together share a timer list, whose key
 * is the latest time at which they should run. */
#include <math.h>
#include <stddef.h>

#include "core/timer.h"
#include "host/browser/browser.h"

enum {
  FIRST_DELAY_WITH_LEEWAY_MS = 32,
  /* Real due times are rounded up to this, so that a burst of timers needs few lists. */
  REAL_GRAIN_NS = 100000,
};

/* JavaScript's conversion to a 32-bit integer, which wraps. */
uint32_t lg_browser_coerce_delay(double delay_ms) {
  if (delay_ms >= 0 && delay_ms <= LG_MAX_DELAY_MS) return (uint32_t)delay_ms;
  const double wrap = 4294967296.0;
  const double all_multiples_of_wrap = wrap * wrap * (1 << 20);
  if (!(fabs(delay_ms) < all_multiples_of_wrap)) return 0;
  double wraps = (double)(int64_t)(delay_ms / wrap);
  uint32_t bits = (uint32_t)(int64_t)(delay_ms - wraps * wrap);
  return bits <= LG_MAX_DELAY_MS ? bits : 0;
}

static int64_t key_of(const lg_job *job, int64_t due_ns) {
  return due_ns + (job->host_state & HAS_LEEWAY ? LEEWAY_NS : 0);
}

static int64_t on_resolution(const lg_loop *loop, int64_t due_ns) {
  int64_t grain_ns = loop->rules.timer_resolution_ms * LG_NS_PER_MS;
  return grain_ns ? due_ns + (grain_ns - due_ns % grain_ns) % grain_ns : due_ns;
}

static browser_timer_list **recent_list(const lg_loop *loop, int64_t key) {
  return &browser_of(loop)->recent_lists[(uint64_t)key / REAL_GRAIN_NS % RECENT_LIST_COUNT];
}

static browser_timer_list *add_list(lg_loop *loop, lg_heap *heap, int64_t due_ns, int64_t key) {
  browser_timer_list *list = lg_slab_take(&browser_of(loop)->list_memory, sizeof *list);
  if (!list) return NULL;
  *recent_list(loop, key) = NULL;
  lg_list_init(&list->timers);
  list->due_ns = due_ns;
  list->node.key = key;
  list->node.id = ++browser_of(loop)->next_list_id;
  if (!lg_heap_insert(heap, &list->node)) return list;
  lg_slab_give(&browser_of(loop)->list_memory, list);
  return NULL;
}

static void remove_list(lg_loop *loop, lg_heap *heap, browser_timer_list *list) {
  browser_timer_list **recent = recent_list(loop, list->node.key);
  if (*recent == list) *recent = NULL;
  lg_heap_remove(heap, &list->node);
  lg_slab_give(&browser_of(loop)->list_memory, list);
}

static bool keeps_list(const lg_loop *loop, const lg_job *job) {
  return job->role == LG_ROLE_INTERVAL && !loop->rules.interval_drift;
}

/* An interval keeps a list to itself for life. Its due time stays a whole number of periods from
 * the first, and its id keeps the interval's place among timers that are due together. */
static browser_timer_list *list_for(lg_loop *loop, const lg_job *job, int64_t delay_ns) {
  int64_t due_ns = lg_clock_read(loop) + delay_ns;
  if (!loop->clock.is_virtual) due_ns += REAL_GRAIN_NS - due_ns % REAL_GRAIN_NS;
  due_ns = on_resolution(loop, due_ns);
  int64_t key = key_of(job, due_ns);
  bool shares = !keeps_list(loop, job);
  browser_timer_list *list = *recent_list(loop, key);
  bool fits = list && list->due_ns == due_ns && list->node.key == key;
  /* In a list that is older than an interval, the job would overtake that interval in a tie. */
  if (shares && fits && list->node.id > browser_of(loop)->newest_interval_id) return list;
  list = add_list(loop, &browser_of(loop)->timers, due_ns, key);
  if (shares) *recent_list(loop, key) = list;
  if (!shares) browser_of(loop)->newest_interval_id = browser_of(loop)->next_list_id;
  return list;
}

/* ---- Timers ---- */

static void leave_list(lg_loop *loop, lg_timer *timer) {
  browser_state *browser = browser_of(loop);
  if (browser->to_repeat == timer) browser->to_repeat = NULL;
  if (!(timer->host_state & HAS_LIST)) return;
  timer->host_state &= (uint8_t)~HAS_LIST;
  if (lg_list_empty(&timer->list->timers))
    remove_list(loop, &browser_of(loop)->timers, timer->list);
}

static unsigned nesting_of(const lg_timer *timer) { return timer->host_state >> NESTING_SHIFT; }

/* Sets the timer's host_state, one level of nesting below `nesting`, and applies the clamp. */
static void nest(const lg_rules *rules, lg_timer *timer, unsigned nesting) {
  if (nesting <= rules->clamp_after) nesting++;
  if (nesting > rules->clamp_after && timer->delay_ms < rules->clamp_ms) {
    timer->delay_ms = rules->clamp_ms;
  }
  timer->host_state &= HAS_LIST;
  timer->host_state |= (uint8_t)(browser_level_bits(LEVEL_VISIBLE) | nesting << NESTING_SHIFT);
  if (rules->timer_leeway && timer->delay_ms >= FIRST_DELAY_WITH_LEEWAY_MS)
    timer->host_state |= HAS_LEEWAY;
}

static int place_as_due(lg_loop *loop, lg_timer *timer) {
  lg_timer_place(loop, timer, lg_browser_enter(loop, timer), LG_QUEUE_TASK, LG_READY);
  return 0;
}

static int place(lg_loop *loop, lg_timer *timer) {
  if (!timer->delay_ms) return place_as_due(loop, timer);
  timer->list = list_for(loop, timer, timer->delay_ms * LG_NS_PER_MS);
  if (!timer->list) return -ENOMEM;
  timer->host_state |= HAS_LIST;
  lg_timer_place(loop, timer, &timer->list->timers, LG_QUEUE_TASK, timer->list->due_ns);
  return 0;
}

int lg_browser_start_timer(lg_loop *loop, lg_timer *timer) {
  leave_list(loop, timer);
  nest(&loop->rules, timer, browser_of(loop)->nesting);
  if (!timer->delay_ms) lg_browser_catch_up(loop);
  return place(loop, timer);
}

void lg_browser_timer_cleared(lg_loop *loop, lg_timer *timer, bool was_live) {
  bool was_due = was_live && timer != loop->current && !(timer->host_state & HAS_LIST);
  if (loop->rules.timer_batch_ms && was_due) lg_browser_batch_lost(loop, timer);
  leave_list(loop, timer);
}

LG_APART static void begin_round(lg_loop *loop, browser_state *browser, lg_timer *timer) {
  browser->to_repeat = timer;
  if (loop->rules.interval_drift) {
    browser->round_start_ns = lg_clock_now(&loop->clock);
    browser->newest_interval_id = ++browser->next_list_id;
  } else if (timer->host_state & HAS_LIST) {
    /* Rounds that were missed are skipped. */
    int64_t late_ns = lg_clock_now(&loop->clock) - timer->list->due_ns;
    timer->list->due_ns += late_ns - late_ns % (timer->delay_ms * LG_NS_PER_MS);
  } else if (loop->rules.clamp_ms && browser->nesting >= loop->rules.clamp_after) {
    /* Its next round is clamped, so its periods count from now. */
    timer->list = add_list(loop, &browser_of(loop)->timers, lg_clock_now(&loop->clock), LG_NEVER);
    if (timer->list) timer->host_state |= HAS_LIST;
    browser->newest_interval_id = browser_of(loop)->next_list_id;
  }
}

void lg_browser_take_timer(lg_loop *loop, lg_timer *timer) {
  lg_timer_unlink(loop, timer);
  browser_of(loop)->nesting = (uint8_t)nesting_of(timer);
  if (timer->role == LG_ROLE_INTERVAL) begin_round(loop, browser_of(loop), timer);
}

void lg_browser_untake_timer(lg_loop *loop, lg_timer *timer) {
  browser_of(loop)->nesting = 0;
  browser_of(loop)->to_repeat = NULL;
  if (!timer->delay_ms) leave_list(loop, timer);
}

/* Firefox sets an interval's next round only after its microtasks. Until then a list keeps it. */
void lg_browser_end_round(lg_loop *loop) {
  lg_timer *timer = browser_of(loop)->to_repeat;
  if (!loop->rules.interval_drift) {
    lg_browser_repeat(loop);
  } else if (!lg_timer_is_pending(timer)) {
    timer->id = LG_NO_ID;
    lg_retain(loop, timer->owner);
    lg_timer_count_hold(loop, timer, true);
    lg_list_push(browser_list(loop, LIST_REPEATING), &timer->link);
  }
}

/* In a tie it goes before the timers that its last round set, since that began earlier. */
static int place_next_round(lg_loop *loop, lg_timer *timer, int64_t due_ns) {
  browser_state *browser = browser_of(loop);
  timer->list = add_list(loop, &browser->timers, due_ns, key_of(timer, due_ns));
  if (!timer->list) return -ENOMEM;
  timer->list->node.id = browser->newest_interval_id;
  lg_heap_update(&browser->timers, &timer->list->node);
  timer->host_state |= HAS_LIST;
  lg_timer_place(loop, timer, &timer->list->timers, LG_QUEUE_TASK, due_ns);
  if (loop->recorder.on) loop->recorder.events[timer->id].reason = NEXT_ROUND_DRIFTING;
  return 0;
}

static void repeat_with_drift(lg_loop *loop, const browser_state *browser, lg_timer *timer) {
  uint32_t running = loop->recorder.running;
  lg_browser_catch_up(loop);
  void *owner = lg_timer_withdraw(loop, timer);
  loop->recorder.running = browser->task_step;
  int64_t due_ns = on_resolution(loop, browser->round_start_ns + timer->delay_ms * LG_NS_PER_MS);
  int status = due_ns > lg_clock_now(&loop->clock) ? place_next_round(loop, timer, due_ns)
                                                   : place_as_due(loop, timer);
  loop->recorder.running = running;
  if (status) loop->pending_stop = status;
  lg_release(loop, owner);
}

/* Chromium sets an interval's next round before it calls the callback. We wait until the callback
 * queues a task or returns. The order is the same, and the recording shows which step set it. */
void lg_browser_repeat(lg_loop *loop) {
  browser_state *browser = browser_of(loop);
  lg_timer *timer = browser->to_repeat;
  browser->to_repeat = NULL;
  nest(&loop->rules, timer, nesting_of(timer));
  if (loop->rules.interval_drift) {
    repeat_with_drift(loop, browser, timer);
    return;
  }
  if (!(timer->host_state & HAS_LIST)) {
    int status = place(loop, timer);
    if (status) loop->pending_stop = status;
    return;
  }
  browser_timer_list *list = timer->list;
  list->due_ns = on_resolution(loop, list->due_ns + timer->delay_ms * LG_NS_PER_MS);
  list->node.key = key_of(timer, list->due_ns);
  *recent_list(loop, list->node.key) = NULL;
  lg_heap_update(&browser_of(loop)->timers, &list->node);
  lg_timer_place(loop, timer, &list->timers, LG_QUEUE_TASK, list->due_ns);
  if (loop->recorder.on) loop->recorder.events[timer->id].reason = NEXT_ROUND;
}

/* ---- Delayed tasks and input ---- */

static int wait_in(lg_loop *loop, lg_job *job, browser_timer_list *list) {
  if (!list) {
    lg_job_free(loop, job);
    return -ENOMEM;
  }
  job->host_state |= HAS_LIST;
  loop->holds++;
  lg_job_place(loop, job, &list->timers, LG_QUEUE_TASK, list->due_ns);
  return 0;
}

int lg_browser_delay(lg_loop *loop, lg_job *job, int64_t delay_ns) {
  if (!loop->rules.timer_leeway) job->host_state &= (uint8_t)~HAS_LEEWAY;
  return wait_in(loop, job, list_for(loop, job, delay_ns));
}

void lg_browser_cancel_delayed(lg_loop *loop, lg_job *job) {
  lg_link *neighbour = job->link.next;
  lg_job_withdraw(loop, job);
  loop->holds--;
  if (lg_list_empty(neighbour)) {
    char *list = (char *)neighbour - offsetof(browser_timer_list, timers);
    remove_list(loop, &browser_of(loop)->timers, (browser_timer_list *)list);
  }
  lg_job_free(loop, job);
}

int lg_user_input(lg_loop *loop, double at_ms, lg_callback callback) {
  int status = lg_browser_check(loop);
  if (!status && !(at_ms >= 0 && at_ms <= (double)LG_MAX_TIME_MS)) status = -EINVAL;
  if (status) return lg_refuse(loop, &callback, status);
  lg_job *job = lg_job_new(loop, LG_ROLE_INPUT, &callback);
  if (!job) return -ENOMEM;
  job->host_state = browser_level_bits(LEVEL_INPUT);
  int64_t at_ns = lg_ns_from_ms(at_ms);
  return wait_in(loop, job, add_list(loop, &browser_of(loop)->inputs, at_ns, at_ns));
}

/* ---- Falling due ---- */

/* Only the list with the earliest key is looked at, as in Chromium. So a job with leeway waits for
 * a job without leeway that is due a little later. */
static int64_t wake_ns(const lg_heap *heap) {
  const browser_timer_list *list = (browser_timer_list *)lg_heap_first(heap);
  return list && list->node.key != LG_NEVER ? list->due_ns : LG_NEVER;
}

int64_t lg_browser_timer_wake_ns(const lg_loop *loop) { return wake_ns(&browser_of(loop)->timers); }

/* The latest time, up to limit_ns, at which a list is due in this part of the heap. */
static int64_t last_due_ns(const lg_heap *heap, size_t index, int64_t limit_ns) {
  if (index >= heap->count || heap->nodes[index]->key > limit_ns) return 0;
  int64_t below_ns =
      later(last_due_ns(heap, 2 * index + 1, limit_ns), last_due_ns(heap, 2 * index + 2, limit_ns));
  return later(((browser_timer_list *)heap->nodes[index])->due_ns, below_ns);
}

/* A real thread takes about 0.1 ms to wake, and by then the timers just behind the first are due
 * too. So a virtual sleep lasts until the last of those, and they all join the queue together. */
int64_t lg_browser_sleep_until_ns(lg_loop *loop, int64_t otherwise_ns) {
  const int64_t waking_ns = LG_NS_PER_MS / 10;
  int64_t first_ns = lg_browser_timer_wake_ns(loop);
  if (loop->clock.is_virtual && first_ns < otherwise_ns &&
      first_ns < loop->outside->next_ns(loop)) {
    first_ns = later(first_ns, last_due_ns(&browser_of(loop)->timers, 0, first_ns + waking_ns));
  }
  return earlier(first_ns, otherwise_ns);
}

int64_t lg_browser_input_wake_ns(const lg_loop *loop) { return wake_ns(&browser_of(loop)->inputs); }

static void admit_first(lg_loop *loop, lg_heap *heap) {
  browser_timer_list *list = (browser_timer_list *)lg_heap_first(heap);
  bool is_kept = false;
  for (lg_job *job; (job = lg_job_first(&list->timers));) {
    is_kept = keeps_list(loop, job);
    job->host_state &= (uint8_t)~(is_kept ? HAS_LEEWAY : HAS_LEEWAY | HAS_LIST);
    loop->holds -= !lg_job_is_timer(job);
    lg_job_ready(loop, job, lg_browser_enter(loop, job), LG_QUEUE_TASK);
  }
  if (is_kept) {
    list->node.key = LG_NEVER;
    lg_heap_update(heap, &list->node);
  } else {
    remove_list(loop, heap, list);
  }
}

void lg_browser_admit_timers(lg_loop *loop) {
  lg_heap *timers = &browser_of(loop)->timers;
  for (int64_t now_ns = lg_clock_now(&loop->clock); wake_ns(timers) <= now_ns;) {
    admit_first(loop, timers);
  }
}

static void admit_due(lg_loop *loop, int64_t now_ns) {
  browser_state *browser = browser_of(loop);
  while (wake_ns(&browser->timers) <= now_ns) admit_first(loop, &browser->timers);
  while (wake_ns(&browser->inputs) <= now_ns) {
    browser->input_ns = wake_ns(&browser->inputs);
    admit_first(loop, &browser->inputs);
  }
}

void lg_browser_admit(lg_loop *loop) {
  int64_t now_ns = lg_clock_now(&loop->clock);
  admit_due(loop, now_ns);
  if (!loop->chooser.planned) return;
  int64_t timer_ns = lg_browser_timer_wake_ns(loop);
  int64_t input_ns = lg_browser_input_wake_ns(loop);
  admit_due(loop, lg_clock_read_for(loop, earlier(timer_ns, input_ns)));
}

/* ---- What simulated I/O races with ---- */

/* Timers and inputs are not looked into: they may come at any time. */
int64_t lg_browser_first_timer_ns(lg_loop *loop) {
  const browser_timer_list *list = NULL;
  for (size_t i = 0; (list = browser_timer_list_at(loop, i)); i++) {
    if (!lg_list_empty(&list->timers)) return loop->clock.now_ns;
  }
  return LG_NEVER;
}

int64_t lg_browser_next_due_ns(lg_loop *loop, int64_t after_ns) {
  int64_t next_ns = LG_NEVER;
  const browser_timer_list *list = NULL;
  for (size_t i = 0; (list = browser_timer_list_at(loop, i)); i++) {
    if (lg_list_empty(&list->timers) || list->due_ns <= after_ns) continue;
    next_ns = earlier(next_ns, list->due_ns);
  }
  return next_ns;
}
