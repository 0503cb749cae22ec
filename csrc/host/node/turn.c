/* Node's event loop. Read turn() first; its phases follow in the same order.
 *
 * A phase doesn't call its callbacks. It hands them, one at a time, to the scheduler, which runs
 * each and then asks for the next. So these functions pause and go on, as generators do:
 *
 *   LG_RUN(job)         has one callback run, unless the job is NULL
 *   LG_RUN_ALL(phase)   runs all that the phase hands out, until it gives NULL
 *   LG_RESUME, LG_END   enclose such a function. Its "bookmark" is where it last paused
 *
 * A "job" is a callback that is waiting to run. `loop` is what every host has, and `node` is the
 * rest, in node.h. Whatever hangs on `rules` is there for older Nodes: skip it at first. */
#include "core/events.h"
#include "core/timer.h"
#include "host/node/node.h"

static bool is_alive(lg_loop *loop, const node_state *node);
static lg_job *run_script(lg_loop *loop, node_state *node);
static lg_job *wait_for_io(lg_loop *loop, node_state *node);
static lg_job *run_io_callbacks(lg_loop *loop, node_state *node);
static lg_job *run_immediates(lg_loop *loop, node_state *node);
static lg_job *run_close_callbacks(lg_loop *loop, node_state *node);
static lg_job *emit(lg_loop *loop, node_state *node, lg_loop_event event);

/* A program's whole life. Each round of the innermost loop is one turn. After every callback comes
 * a "drain", in which the ticks and then the microtasks run. A phase asks for it through
 * node_callback(); next(), below, has it run, and continue_drain() in drain.c is the drain itself.
 *
 * Diagrams begin a turn with its timers, as Node did up to version 18. Today they run once before
 * the first turn, and then at the end of each. */
static lg_job *turn(lg_loop *loop, node_state *node) {
  const bool timers_first = loop->rules.timers_first; /* false for today's Node */
  LG_RESUME(node->turn_bookmark);
  LG_RUN_ALL(run_script(loop, node));
  do {
    if (is_alive(loop, node)) {
      if (!timers_first) LG_RUN_ALL(lg_node_run_timers(loop, node)); /* once, to begin with */
      do {
        if (timers_first) LG_RUN_ALL(lg_node_run_timers(loop, node));
        LG_RUN_ALL(wait_for_io(loop, node));          /* poll: sleeps if there is nothing to do */
        LG_RUN_ALL(run_io_callbacks(loop, node));     /* poll: files and sockets */
        LG_RUN_ALL(lg_node_run_messages(loop, node)); /* poll: ports and workers */
        LG_RUN_ALL(run_immediates(loop, node));       /* check: setImmediate */
        LG_RUN_ALL(run_close_callbacks(loop, node));  /* close: socket.on("close") */
        if (!timers_first) LG_RUN_ALL(lg_node_run_timers(loop, node)); /* setTimeout, setInterval */
      } while (is_alive(loop, node));
    }
    LG_RUN_ALL(emit(loop, node, LG_BEFORE_EXIT)); /* process.on("beforeExit") may schedule more */
  } while (is_alive(loop, node));
  LG_RUN_ALL(emit(loop, node, LG_EXIT));       /* process.on("exit") */
  LG_RUN_ALL(lg_stop_run(loop, LG_STOP_DONE)); /* lg_loop_run returns, now and if called again */
  LG_END;
}

/* ---- The phases. Those of timers and messages are in timers.c and ports.c. ---- */

/* Whether anything is still to come. Timers, immediates and I/O in flight "hold" the loop. */
static bool is_alive(lg_loop *loop, const node_state *node) {
  return lg_is_held(loop) || node_has(node, NODE_IO) || node_has(node, NODE_CLOSES) ||
         lg_has(loop, LG_LIST_SCRIPT) || node->handle_closing;
}

/* There may be no script, if the caller scheduled its work before it ran the loop. A drain follows
 * all the same. */
static lg_job *take_script(lg_loop *loop, node_state *node) {
  lg_job *script = lg_job_pop(&loop->lists[LG_LIST_SCRIPT]);
  if (!lg_has(loop, LG_LIST_SCRIPT)) node->started = true;
  loop->phase = LG_PHASE_SCRIPT;
  loop->reason = LG_REASON_SCRIPT;
  node->drain = DRAIN_TICKS;
  return script ? script : lg_node_drain(loop, node);
}

static lg_job *run_script(lg_loop *loop, node_state *node) {
  return node->started ? NULL : take_script(loop, node);
}

static lg_job *wait_for_io(lg_loop *loop, node_state *node) {
  /* A script that was given to a loop under way runs between two turns. */
  if (lg_has(loop, LG_LIST_SCRIPT)) return take_script(loop, node);
  loop->phase = LG_PHASE_POLL;
  bool has_work = loop->immediate_holds || node_has(node, NODE_IO) || node_has(node, NODE_CLOSES) ||
                  node->port_signalled || node->handle_closing;
  /* 0 means: look for I/O, but don't sleep. Otherwise the first timer ends the sleep. */
  return lg_wait(loop, has_work || !is_alive(loop, node) ? 0 : lg_node_wake_ns(loop));
}

static lg_job *run_io_callbacks(lg_loop *loop, node_state *node) {
  /* A simulation that follows a plan may let more I/O complete after each callback. */
  if (loop->chooser.planned) loop->outside->poll_more(loop);
  lg_job *job = lg_job_pop(&node->lists[NODE_IO]);
  return job ? node_callback(loop, node, job, LG_REASON_IO_READY) : NULL;
}

/* An immediate is stored as a timer with no delay. In Node 10 no drain followed it. */
static lg_job *take_immediate(lg_loop *loop, node_state *node) {
  lg_timer *immediate = lg_job_first(&node->lists[NODE_CHECKING]);
  lg_timer_unlink(loop, immediate);
  node_callback(loop, node, immediate, LG_REASON_IMMEDIATE);
  if (!node_drains_each(loop)) node->drain = DRAIN_OFF;
  return immediate;
}

/* Only those that were queued when the phase began, so an immediate can't starve the loop. */
static lg_job *run_immediates(lg_loop *loop, node_state *node) {
  LG_RESUME(node->phase_bookmark);
  loop->phase = LG_PHASE_CHECK;
  lg_list_splice(&node->lists[NODE_CHECKING], &node->lists[NODE_IMMEDIATES]);
  node->owes_drain = node_has(node, NODE_CHECKING);
  while (node_has(node, NODE_CHECKING)) {
    LG_RUN(take_immediate(loop, node));
  }
  node->check_threw = false;
  if (!node_drains_each(loop) && node->owes_drain) LG_RUN(lg_node_drain(loop, node));
  LG_END;
}

/* Only those that were queued when the phase began, and the newest first, as in libuv. */
static lg_job *run_close_callbacks(lg_loop *loop, node_state *node) {
  node->handle_closing = false;
  if (!node->phase_bookmark && !node_has(node, NODE_CLOSES)) return NULL;
  LG_RESUME(node->phase_bookmark);
  loop->phase = LG_PHASE_CLOSE;
  lg_list_splice(&node->lists[NODE_CLOSING], &node->lists[NODE_CLOSES]);
  node->close_round++;
  while (node_has(node, NODE_CLOSING)) {
    lg_job *newest = (lg_job *)node->lists[NODE_CLOSING].previous;
    lg_list_remove(&newest->link);
    if (newest->role == LG_ROLE_MESSAGE) lg_node_port_closed(newest->port);
    LG_RUN(node_callback(loop, node, newest, LG_REASON_CLOSE));
  }
  LG_END;
}

/* All the event's listeners, and then one drain. */
static lg_job *emit(lg_loop *loop, node_state *node, lg_loop_event event) {
  LG_RESUME(node->phase_bookmark);
  loop->phase = LG_PHASE_EXIT;
  node->exiting = event == LG_EXIT;
  node->emit_threw = false;
  lg_emit(loop, event, LG_OK(NULL));
  LG_RUN(lg_next_listener(loop)); /* the first: next() hands out the others */
  if (!node->emit_threw) LG_RUN(lg_node_drain(loop, node));
  LG_END;
}

/* ---- What fills the queues ---- */

int lg_next_tick(lg_loop *loop, lg_callback callback) {
  if (loop->host != &lg_node_host) return lg_refuse(loop, &callback, LG_EHOST);
  node_state *node = node_of(loop);
  /* Once `exit` has been emitted, Node drops new ticks. */
  if (loop->running && node->exiting) return lg_refuse(loop, &callback, lg_check(loop));
  return lg_enqueue_call(loop, &callback, &node->lists[NODE_TICKS], LG_QUEUE_NEXT_TICK);
}

bool lg_ticks_queued(const lg_loop *loop) {
  return loop->host == &lg_node_host && node_has(node_of(loop), NODE_TICKS);
}

int lg_set_immediate(lg_loop *loop, lg_timer *timer, lg_callback callback) {
  if (loop->host != &lg_node_host) return lg_refuse(loop, &callback, LG_EHOST);
  int status = lg_timer_prepare(loop, timer, LG_ROLE_ONCE, &callback);
  if (status) return status;
  lg_timer_place(loop, timer, &node_of(loop)->lists[NODE_IMMEDIATES], LG_QUEUE_IMMEDIATE, LG_READY);
  return 0;
}

static void deliver(lg_loop *loop, lg_job *job) {
  lg_job_ready(loop, job, &node_of(loop)->lists[NODE_IO], LG_QUEUE_IO);
}

void lg_node_queue_close(lg_loop *loop, lg_job *job) {
  lg_job_ready(loop, job, &node_of(loop)->lists[NODE_CLOSES], LG_QUEUE_CLOSE);
}

/* ---- The table that the core calls: core/host.h explains each member ---- */

/* The scheduler calls this for each job. The turn waits for any drain, and for the listeners of an
 * uncaught error. */
static lg_job *next(lg_loop *loop) {
  node_state *node = node_of(loop);
  bool is_between_callbacks = node->drain || node->dying || lg_has(loop, LG_LIST_EMITTING);
  lg_job *job = is_between_callbacks ? lg_node_between_callbacks(loop, node) : NULL;
  if (job) return job;
  node->outside_drain = false;
  return turn(loop, node);
}

static void finish(lg_loop *loop, lg_job *job, lg_result outcome) {
  node_state *node = node_of(loop);
  if (job->role == LG_ROLE_INTERVAL && !(job->flags & LG_JOB_CLEARED)) {
    lg_node_repeat_interval(loop, job, outcome.kind == LG_THROW);
  } else if (job->role == LG_ROLE_TIMEOUT && (job->host_state & HAS_HANDLE) && job->owner &&
             !(job->flags & LG_JOB_CLEARED)) {
    lg_timer_cancel(loop, job); /* Node 10: see handles.c. A handle serves only once */
    job = loop->current;
  }
  if (outcome.kind == LG_THROW || node->handling || node->dying) {
    lg_node_handle_errors(loop, node, job, outcome);
  }
}

/* If code outside any callback has scheduled something, it counts as a script: a drain follows it,
 * and a loop that had ended starts again. */
static void resume(lg_loop *loop, bool touched) {
  node_state *node = node_of(loop);
  touched |= node->died;
  node->died = false;
  if (!touched || node->drain || lg_has(loop, LG_LIST_EMITTING)) return;
  if (node->exiting) {
    node->turn_bookmark = node->phase_bookmark = 0;
    node->started = node->exiting = false;
  } else if (node->started) {
    node->drain = DRAIN_TICKS;
    node->outside_drain = true;
  }
}

static void init(lg_loop *loop) {
  node_state *node = node_of(loop);
  for (int i = 0; i < NODE_LIST_COUNT; i++) lg_list_init(&node->lists[i]);
  lg_list_init(&node->ports_to_visit);
  node->pass_ms = NODE_NO_PASS;
  node->next_expiry_ms = LG_NEVER;
}

static void destroy(lg_loop *loop) {
  lg_list_splice(&loop->open_ports, &node_of(loop)->ports_to_visit);
  lg_node_destroy_lists(&node_of(loop)->timers);
}

static lg_link *list_at(lg_loop *loop, size_t index) {
  if (index < NODE_LIST_COUNT) return &node_of(loop)->lists[index];
  node_timer_list *list = node_timer_list_at(node_of(loop), index - NODE_LIST_COUNT);
  return list ? &list->timers : NULL;
}

static bool wants_completion(lg_loop *loop) { return !node_has(node_of(loop), NODE_IO); }

/* The phases come in a fixed order, so going back to an earlier one shows a new turn. So does a
 * step that the loop had to wait for. */
static bool begins_turn(const lg_step *step, lg_phase last_phase, bool repeats) {
  return repeats || step->phase < last_phase || last_phase == LG_PHASE_SCRIPT ||
         step->ready_ns > step[-1].ended_ns;
}

const lg_host lg_node_host = {
    .events = LG_BIT(LG_LOOP_EVENT_COUNT) - 1,
    .state_size = sizeof(node_state),
    .init = init,
    .destroy = destroy,
    .list_at = list_at,
    .resume = resume,
    .next = next,
    .finish = finish,
    .add_ready = lg_node_add_ready,
    .give_back = lg_node_give_back,
    .take = lg_node_take,
    .coerce_delay = lg_node_coerce_delay,
    .start_timer = lg_node_start_timer,
    .timer_cleared = lg_node_timer_cleared,
    .timer_unrefed = lg_node_timer_unrefed,
    .deliver = deliver,
    .deliver_close = lg_node_queue_close,
    .port_changed = lg_node_port_changed,
    .close_port = lg_node_close_port,
    .has_work = lg_node_has_work,
    .first_timer_ns = lg_node_first_timer_ns,
    .next_due_ns = lg_node_next_due_ns,
    .wants_completion = wants_completion,
    .group_of = lg_node_group_of,
    .due_ns_of = lg_node_due_ns_of,
    .snapshot = lg_node_snapshot,
    .annotate = lg_node_annotate,
    .recall = lg_node_recall,
    .begins_turn = begins_turn,
    .could_swap = lg_node_could_swap,
};
