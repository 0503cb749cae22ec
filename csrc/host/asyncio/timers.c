/* asyncio's timers. Those with the very same time run in whatever order Python's heapq leaves them,
 * which is not the order set. So this heap makes the moves that heapq makes, and keeps cancelled
 * timers for as long as CPython does; base/heap.h would give another order. */
#include "base/array.h"
#include "host/asyncio/asyncio.h"

enum { MOST_TIMERS_UNSWEPT = 100, MOST_TIMERS_LOOKED_AT = 1024 };

static bool precedes(const asyncio_timer *a, const asyncio_timer *b) {
  return a->due_ns != b->due_ns ? a->due_ns < b->due_ns : a->reading < b->reading;
}

static void place(asyncio_state *state, size_t index, asyncio_timer timer) {
  state->timers[index] = timer;
  if (timer.job) timer.job->heap_index = (uint32_t)index;
}

static void rise(asyncio_state *state, size_t top, size_t index, asyncio_timer timer) {
  while (index > top && precedes(&timer, &state->timers[(index - 1) / 2])) {
    place(state, index, state->timers[(index - 1) / 2]);
    index = (index - 1) / 2;
  }
  place(state, index, timer);
}

/* All the way down to a leaf, preferring the right child in a tie, and then back up. */
static void sink(asyncio_state *state, size_t top, asyncio_timer timer) {
  const asyncio_timer *timers = state->timers;
  size_t index = top;
  for (size_t child; (child = 2 * index + 1) < state->timer_count; index = child) {
    if (child + 1 < state->timer_count && !precedes(&timers[child], &timers[child + 1])) child++;
    place(state, index, timers[child]);
  }
  rise(state, top, index, timer);
}

static lg_job *take_first(asyncio_state *state) {
  lg_job *first = state->timers[0].job;
  state->cancelled_count -= !first;
  if (--state->timer_count) sink(state, 0, state->timers[state->timer_count]);
  return first;
}

void lg_asyncio_drop_cancelled(asyncio_state *state) {
  size_t count = state->timer_count;
  if (count <= MOST_TIMERS_UNSWEPT || 2 * state->cancelled_count <= count) {
    while (state->timer_count && !state->timers[0].job) take_first(state);
    return;
  }
  state->timer_count = state->cancelled_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (state->timers[i].job) place(state, state->timer_count++, state->timers[i]);
  }
  for (size_t i = state->timer_count / 2; i--;) sink(state, i, state->timers[i]);
}

/* Had this timer been set a moment later, an older one would have fallen due before it. */
static bool is_lucky(const asyncio_state *state, const lg_job *job, int64_t due_ns) {
  const asyncio_timer *rival = state->timers;
  return state->timer_count && rival->job && rival->job->id < job->id && rival->due_ns > due_ns &&
         (uint64_t)rival->due_ns - (uint64_t)due_ns <= LG_NS_PER_MS;
}

void lg_asyncio_queue_due_timers(lg_loop *loop, asyncio_state *state) {
  if (state->timers[0].due_ns == LG_NEVER) return;
  loop->phase = LG_PHASE_TIMERS;
  int64_t now_ns = lg_clock_read_for(loop, state->timers[0].due_ns);
  if (state->timers[0].due_ns > now_ns) return;
  state->busy_timer_turns += state->busy_timer_turns < UINT32_MAX;
  while (state->timer_count && state->timers[0].due_ns <= now_ns) {
    int64_t due_ns = state->timers[0].due_ns;
    lg_job *job = take_first(state);
    if (!job) continue;
    job->host_state = LG_REASON_READY_TIMER;
    if (loop->recorder.on && is_lucky(state, job, due_ns)) job->host_state |= ASYNCIO_BY_CHANCE;
    lg_job_ready(loop, job, &state->lists[ASYNCIO_READY], LG_QUEUE_READY);
  }
}

static bool make_room(asyncio_state *state) {
  asyncio_timer *timers =
      lg_array_reserve(state->timers, state->timer_count, &state->timer_capacity, sizeof *timers);
  if (timers) state->timers = timers;
  return timers && state->timer_count < UINT32_MAX;
}

int lg_call_at(lg_loop *loop, int64_t due_ns, uint64_t reading, const lg_callback *callback,
               lg_job **made) {
  uint32_t site = lg_describe(loop, callback);
  int status = asyncio_check(loop);
  asyncio_state *state = asyncio_of(loop);
  if (!status && !make_room(state)) status = -ENOMEM;
  if (status) return lg_refuse(loop, callback, status);
  lg_job *job = *made = lg_job_at(loop, site, LG_ROLE_CALL, callback);
  if (!job) return -ENOMEM;
  if (due_ns > LG_MAX_TIME_NS) due_ns = LG_NEVER;
  size_t index = state->timer_count++;
  rise(state, 0, index, (asyncio_timer){due_ns, loop->clock.is_virtual ? reading : 0, job});
  lg_job_place(loop, job, &state->lists[ASYNCIO_TIMERS], LG_QUEUE_TIMER, later(due_ns, 0));
  return 0;
}

void lg_call_cancel(lg_loop *loop, lg_job *job) {
  if (asyncio_check(loop)) return;
  asyncio_state *state = asyncio_of(loop);
  if (job->queue == LG_QUEUE_TIMER) {
    LG_ASSERT(state->timers[job->heap_index].job == job);
    state->timers[job->heap_index].job = NULL;
    state->cancelled_count++;
  }
  lg_job_cancel(loop, job);
}

int64_t lg_asyncio_time_ns(lg_loop *loop, int64_t delay_ns) {
  if (!loop->clock.is_virtual) return lg_clock_now(&loop->clock);
  if (loop->clock.work_ns || loop->closed) return lg_tell_time_ns(loop);
  if (loop->clock.slack_until_ns && delay_ns >= 0) lg_clock_use_slack(loop, delay_ns);
  return lg_clock_read(loop);
}

int64_t lg_asyncio_origin_ns(const lg_loop *loop) {
  return loop->clock.is_virtual ? 0 : loop->clock.origin_ns;
}

/* The earliest time after after_ns in the part of the heap below `index`. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than the heap */
static int64_t search(const asyncio_state *state, size_t index, int64_t after_ns, int *budget) {
  if (index >= state->timer_count || --*budget < 0) return LG_NEVER;
  const asyncio_timer *timer = &state->timers[index];
  if (timer->job && timer->due_ns > after_ns) return timer->due_ns;
  int64_t left_ns = search(state, 2 * index + 1, after_ns, budget);
  return earlier(left_ns, search(state, 2 * index + 2, after_ns, budget));
}

int64_t lg_asyncio_next_due_ns(lg_loop *loop, int64_t after_ns) {
  return search(asyncio_of(loop), 0, after_ns, &(int){MOST_TIMERS_LOOKED_AT});
}

int64_t lg_asyncio_first_timer_ns(lg_loop *loop) { return lg_asyncio_next_due_ns(loop, INT64_MIN); }
