/* asyncio's event loop. Read turn() first, beside _run_once in CPython's base_events.py.
 *
 * There is one queue and there are no microtasks. Whatever a callback queues, be it the next step
 * of a task, waits for the next turn. */
#include "core/events.h"
#include "core/ports.h"
#include "host/asyncio/asyncio.h"

/* On the virtual clock a turn takes no time, so that times stay round. But a program may be waiting
 * for the clock, by yielding or by setting a timer again and again. So after this many turns with
 * no sleep, each takes about what one of CPython's does. */
enum { FREE_TURNS = 1000, FREE_TIMER_TURNS = 16, TURN_COST_NS = 10000 };

static lg_job *wait_for_io(lg_loop *loop, asyncio_state *state);
static lg_job *run_ready(lg_loop *loop, asyncio_state *state);

static lg_job *turn(lg_loop *loop, asyncio_state *state) {
  lg_link *lists = state->lists;
  LG_RESUME(state->bookmark);
  do {
    if (state->cancelled_count) lg_asyncio_drop_cancelled(state);
    LG_RUN(wait_for_io(loop, state));                /* sleeps only if nothing is ready */
    LG_RUN_ALL(lg_job_pop(&lists[ASYNCIO_POLLING])); /* finished I/O joins the ready queue */
    if (state->timer_count) lg_asyncio_queue_due_timers(loop, state); /* and then due timers do */
    lg_list_splice(&lists[ASYNCIO_THIS_TURN], &lists[ASYNCIO_READY]);
    LG_RUN_ALL(run_ready(loop, state)); /* only those that are in the queue now */
  } while (!state->stopping);
  LG_RUN(lg_stop_run(loop, LG_STOP_DONE));
  LG_END;
}

static lg_job *wait_virtually(lg_loop *loop, asyncio_state *state, int64_t until_ns) {
  int64_t before_ns = loop->clock.now_ns;
  loop->spun = false; /* The core's own charge would begin at the second turn. */
  lg_job *stop = lg_wait(loop, until_ns);
  if (stop) return stop;
  if (loop->clock.now_ns > before_ns) state->busy_turns = state->busy_timer_turns = 0;
  state->busy_turns += state->busy_turns <= FREE_TURNS;
  if (state->busy_turns <= FREE_TURNS && state->busy_timer_turns <= FREE_TIMER_TURNS) return NULL;
  int status = lg_clock_spend(loop, TURN_COST_NS);
  return status ? lg_stop_run(loop, status) : NULL;
}

static lg_job *wait_for_io(lg_loop *loop, asyncio_state *state) {
  int64_t until_ns = 0;
  if (!asyncio_has(state, ASYNCIO_READY) && !asyncio_has(state, ASYNCIO_POLLING) &&
      !state->stopping) {
    until_ns = state->timer_count ? state->timers[0].due_ns : LG_NEVER;
    if (until_ns == LG_NEVER && !lg_is_held(loop)) return lg_stop_run(loop, LG_STOP_DONE);
  }
  loop->phase = LG_PHASE_POLL;
  return loop->clock.is_virtual ? wait_virtually(loop, state, until_ns) : lg_wait(loop, until_ns);
}

static lg_job *run_ready(lg_loop *loop, asyncio_state *state) {
  lg_job *job = lg_job_pop(&state->lists[ASYNCIO_THIS_TURN]);
  if (!job) return NULL;
  loop->phase = LG_PHASE_READY;
  loop->reason = (lg_reason)(job->host_state & ~ASYNCIO_BY_CHANCE);
  loop->by_chance = job->host_state & ASYNCIO_BY_CHANCE;
  return job;
}

/* ---- What fills the queue ---- */

int lg_call_soon(lg_loop *loop, const lg_callback *callback, lg_job **made) {
  if (loop->host != &lg_asyncio_host) return lg_refuse(loop, callback, LG_EHOST);
  uint32_t site = lg_describe(loop, callback);
  if (loop->closed) return lg_refuse(loop, callback, LG_ECLOSED);
  lg_job *job = *made = lg_job_at(loop, site, LG_ROLE_CALL, callback);
  if (!job) return -ENOMEM;
  bool is_io = loop->phase == LG_PHASE_POLL && loop->current;
  job->host_state = is_io ? LG_REASON_READY_IO : LG_REASON_READY_OLDEST;
  lg_job_place(loop, job, &asyncio_of(loop)->lists[ASYNCIO_READY], LG_QUEUE_READY, LG_READY);
  return 0;
}

static void deliver(lg_loop *loop, lg_job *job) {
  asyncio_list list = job->flags & LG_JOB_HIDDEN ? ASYNCIO_POLLING : ASYNCIO_READY;
  job->host_state = LG_REASON_READY_IO;
  lg_job_ready(loop, job, &asyncio_of(loop)->lists[list], LG_QUEUE_READY);
}

/* A transport queues its own connection_lost, so the closing of its stream is no step. */
static void deliver_close(lg_loop *loop, lg_job *job) {
  job->flags |= LG_JOB_HIDDEN;
  deliver(loop, job);
}

int lg_asyncio_stop(lg_loop *loop, bool stops) {
  if (loop->host != &lg_asyncio_host) return LG_EHOST;
  asyncio_of(loop)->stopping = stops;
  return 0;
}

/* ---- The table that the core calls: core/host.h explains each member ---- */

/* asyncio has none of these. They come from C or from loopglass's own promises, and run at once. */
static lg_job *take_foreign(lg_loop *loop) {
  bool is_microtask = lg_has(loop, LG_LIST_MICROTASKS);
  loop->reason = is_microtask ? LG_REASON_MICROTASKS_FIRST : LG_REASON_SCRIPT;
  if (!is_microtask) loop->phase = LG_PHASE_SCRIPT;
  return lg_job_pop(&loop->lists[is_microtask ? LG_LIST_MICROTASKS : LG_LIST_SCRIPT]);
}

static lg_job *next(lg_loop *loop) {
  if (lg_has(loop, LG_LIST_MICROTASKS) || lg_has(loop, LG_LIST_SCRIPT)) return take_foreign(loop);
  while (lg_has(loop, LG_LIST_REJECTED)) {
    lg_promise *promise = lg_pop_tracked(loop, LG_LIST_REJECTED);
    lg_fail(loop, lg_retain(loop, promise->value));
    lg_promise_release(promise);
    if (!lg_has(loop, LG_LIST_REJECTED)) return lg_stop_run(loop, LG_STOP_FAILED);
  }
  asyncio_state *state = asyncio_of(loop);
  lg_job *job = turn(loop, state);
  /* A run that was cut short in its sleep goes on with that sleep. */
  if (lg_is_stop(loop, job)) state->bookmark = 0;
  return job;
}

/* A handle gives its exception to the loop's handler itself, so this one is of another callback. */
static void finish(lg_loop *loop, lg_job *job, lg_result outcome) {
  (void)job;
  if (outcome.kind != LG_THROW) return;
  lg_fail(loop, outcome.value);
  loop->pending_stop = LG_STOP_FAILED;
}

/* After an interrupt, CPython begins a new turn with what was left of the old one in front. */
static void resume(lg_loop *loop, bool touched) {
  (void)touched;
  asyncio_state *state = asyncio_of(loop);
  if (!loop->was_interrupted) return;
  lg_list_splice(&state->lists[ASYNCIO_THIS_TURN], &state->lists[ASYNCIO_READY]);
  lg_list_splice(&state->lists[ASYNCIO_READY], &state->lists[ASYNCIO_THIS_TURN]);
  state->bookmark = 0;
}

static void init(lg_loop *loop) {
  for (int i = 0; i < ASYNCIO_LIST_COUNT; i++) lg_list_init(&asyncio_of(loop)->lists[i]);
}

static void destroy(lg_loop *loop) { free(asyncio_of(loop)->timers); }

static lg_link *list_at(lg_loop *loop, size_t index) {
  return index < ASYNCIO_LIST_COUNT ? &asyncio_of(loop)->lists[index] : NULL;
}

static bool has_work(lg_loop *loop) {
  const asyncio_state *state = asyncio_of(loop);
  return asyncio_has(state, ASYNCIO_READY) || asyncio_has(state, ASYNCIO_THIS_TURN);
}

bool lg_asyncio_is_idle(lg_loop *loop) {
  return !asyncio_check(loop) && !has_work(loop) &&
         earlier(lg_asyncio_first_timer_ns(loop), loop->outside->next_ns(loop)) >
             loop->clock.now_ns;
}

/* JavaScript's ports are refused. */
static void port_changed(lg_port *port, bool got_message) {
  if (got_message) port->loop->pending_stop = LG_EHOST;
}

static int close_port(lg_port *port) { return (void)port, LG_EHOST; }

const lg_host lg_asyncio_host = {
    .state_size = sizeof(asyncio_state),
    .init = init,
    .destroy = destroy,
    .list_at = list_at,
    .resume = resume,
    .next = next,
    .finish = finish,
    .deliver = deliver,
    .deliver_close = deliver_close,
    .port_changed = port_changed,
    .close_port = close_port,
    .has_work = has_work,
    .first_timer_ns = lg_asyncio_first_timer_ns,
    .next_due_ns = lg_asyncio_next_due_ns,
    .group_of = lg_asyncio_group_of,
    .snapshot = lg_asyncio_snapshot,
    .recall = lg_asyncio_recall,
    .begins_turn = lg_asyncio_begins_turn,
    .could_swap = lg_asyncio_could_swap,
};
