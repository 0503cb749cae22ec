/* Node's loop: the script, one timers pass, then poll, check, close and timers until it dies. */
#include "host/node.h"

#include "core/events.h"
#include "core/scheduler.h"
#include "core/timer.h"
#include "host/ports.h"
#include "io/io.h"

static bool is_alive(lg_loop *loop) {
  return lg_is_held(loop) || has(loop, LG_LIST_IO) || has(loop, LG_LIST_CLOSES) ||
         has(loop, LG_LIST_SCRIPT);
}

/* Hands out a callback that a drain follows, unless it throws. */
static lg_job *hand_out(lg_loop *loop, node_state *node, lg_job *job, lg_reason reason) {
  loop->reason = reason;
  loop->by_chance |= node->timer_nearly_due && reason != LG_REASON_SCRIPT;
  node_drain_then(node, node->stage, node->stage);
  return job;
}

static lg_job *run_script(lg_loop *loop, node_state *node) {
  loop->phase = LG_PHASE_SCRIPT;
  lg_job *script = lg_job_pop(&loop->lists[LG_LIST_SCRIPT]);
  if (node->stage == NODE_SCRIPT && !has(loop, LG_LIST_SCRIPT)) node->stage = NODE_START;
  return hand_out(loop, node, script, LG_REASON_SCRIPT);
}

static bool poll_for_io(lg_loop *loop, node_state *node, int *stop) {
  loop->phase = LG_PHASE_POLL;
  bool has_work = loop->once_holds || has(loop, LG_LIST_IO) || has(loop, LG_LIST_CLOSES) ||
                  loop->ports.signalled;
  if (!lg_wait(loop, has_work || !is_alive(loop) ? 0 : lg_node_wake_ns(loop), stop)) return false;
  node->stage = NODE_IO;
  return true;
}

static lg_job *run_io(lg_loop *loop, node_state *node) {
  if (loop->chooser.planned) lg_io_poll_more(loop);
  lg_job *job = lg_job_pop(&loop->lists[LG_LIST_IO]);
  if (job) return hand_out(loop, node, job, LG_REASON_IO_READY);
  node->stage = loop->ports.signalled ? NODE_MESSAGES : NODE_CHECK;
  if (loop->ports.signalled) lg_node_begin_ports(loop);
  return NULL;
}

static lg_job *run_message(lg_loop *loop, node_state *node) {
  lg_job *job = lg_node_next_message(loop, node->threw);
  if (job) return hand_out(loop, node, job, LG_REASON_MESSAGE);
  node->stage = NODE_CHECK;
  return NULL;
}

static void begin_check(lg_loop *loop, node_state *node) {
  loop->phase = LG_PHASE_CHECK;
  lg_list_splice(&loop->lists[LG_LIST_CHECKING], &loop->lists[LG_LIST_IMMEDIATES]);
  node->stage = NODE_IMMEDIATES;
}

static lg_job *run_immediate(lg_loop *loop, node_state *node) {
  lg_job *job = lg_job_first(&loop->lists[LG_LIST_CHECKING]);
  node->stage = NODE_CLOSE;
  if (!job) return NULL;
  lg_list_remove(&job->link);
  /* The empty immediate after an exception has no handle, but is counted like one. */
  if (!(job->flags & LG_JOB_UNREF)) {
    loop->holds--;
    loop->once_holds--;
  }
  loop->reason = LG_REASON_IMMEDIATE;
  loop->by_chance = node->timer_nearly_due;
  return job;
}

/* Which drain follows depends on what the callback left in the snapshot. */
static void finish_immediate(lg_loop *loop, node_state *node, bool threw) {
  if (has(loop, LG_LIST_CHECKING)) {
    node_drain_then(node, NODE_IMMEDIATES, NODE_IMMEDIATES);
  } else {
    /* With nothing left of its snapshot, Node's retry takes a new one. */
    node_drain_then(node, NODE_CLOSE, threw ? NODE_CHECK : NODE_CLOSE);
  }
}

static void begin_close(lg_loop *loop, node_state *node) {
  node->stage = NODE_TIMERS;
  if (!has(loop, LG_LIST_CLOSES)) return;
  loop->phase = LG_PHASE_CLOSE;
  lg_list_splice(&loop->lists[LG_LIST_CLOSING], &loop->lists[LG_LIST_CLOSES]);
  node->close_round++;
  node->stage = NODE_CLOSING;
}

static lg_job *run_close(lg_loop *loop, node_state *node) {
  if (!has(loop, LG_LIST_CLOSING)) {
    node->stage = NODE_TIMERS;
    return NULL;
  }
  lg_link *newest = loop->lists[LG_LIST_CLOSING].previous;
  lg_list_remove(newest);
  if (((lg_job *)newest)->role == LG_ROLE_MESSAGE) lg_node_port_closed(loop, (lg_job *)newest);
  return hand_out(loop, node, (lg_job *)newest, LG_REASON_CLOSE);
}

static void emit_and_go(lg_loop *loop, node_state *node, lg_loop_event event, node_stage stage,
                        node_stage on_throw) {
  loop->phase = LG_PHASE_EXIT;
  node->stage = stage;
  node->stage_on_throw = on_throw;
  lg_emit(loop, event, LG_OK(NULL));
}

/* Makes one move that needs no waiting. Where a turn has nothing to do in a phase, it falls
 * through to the next, because most turns are like that. */
static lg_job *move(lg_loop *loop, node_state *node) {
  lg_job *job = NULL;
  switch (node->stage) {
    case NODE_SCRIPT:
      return run_script(loop, node);
    case NODE_START:
      node->first_pass = is_alive(loop);
      node->stage = node->first_pass ? NODE_TIMERS : NODE_BEFORE_EXIT;
      return NULL;
    case NODE_MESSAGES:
      return run_message(loop, node);
    case NODE_IO:
      job = run_io(loop, node);
      if (job || node->stage != NODE_CHECK) return job;
      /* fall through */
    case NODE_CHECK:
      begin_check(loop, node);
      return run_immediate(loop, node);
    case NODE_IMMEDIATES:
      return run_immediate(loop, node);
    case NODE_CLOSING:
      return run_close(loop, node);
    case NODE_CLOSE:
      begin_close(loop, node);
      if (node->stage == NODE_TIMERS) lg_node_timers(loop, node); /* its start gives no job */
      if (node->stage != NODE_TURN_END) return NULL;
      /* fall through */
    case NODE_TURN_END:
      node->stage = node->first_pass || is_alive(loop) ? NODE_POLL : NODE_BEFORE_EXIT;
      node->first_pass = false;
      return NULL;
    case NODE_BEFORE_EXIT:
      emit_and_go(loop, node, LG_BEFORE_EXIT, NODE_BEFORE_EXIT_DRAIN, NODE_REVIVE);
      return NULL;
    case NODE_BEFORE_EXIT_DRAIN:
      node_drain_then(node, NODE_REVIVE, NODE_REVIVE);
      return NULL;
    case NODE_REVIVE:
      node->stage = NODE_START;
      if (!is_alive(loop)) emit_and_go(loop, node, LG_EXIT, NODE_EXIT_DRAIN, NODE_EXIT);
      return NULL;
    case NODE_EXIT_DRAIN:
      node_drain_then(node, NODE_EXIT, NODE_EXIT);
      return NULL;
    case NODE_EXIT:
      node->stage = NODE_DONE;
      return NULL;
    default:
      return lg_node_timers(loop, node);
  }
}

static lg_job *next(lg_loop *loop, int *stop) {
  node_state *node = node_of(loop);
  for (lg_job *job = NULL;;) {
    if (has(loop, LG_LIST_EMITTING)) return lg_next_listener(loop);
    if (node->dying) {
      node->dying = false;
      node->died = true;
      *stop = LG_STOP_FAILED;
      return NULL;
    }
    if (node->drain) {
      if ((job = lg_node_drain(loop, node))) return job;
    } else if (node->stage == NODE_POLL) {
      /* A script that was given to a loop under way runs between two turns. */
      if (has(loop, LG_LIST_SCRIPT)) return run_script(loop, node);
      if (!poll_for_io(loop, node, stop)) return NULL;
    } else if (node->stage == NODE_DONE) {
      *stop = LG_STOP_DONE;
      return NULL;
    } else if ((job = move(loop, node))) {
      if (node->threw && (has(loop, LG_LIST_TICKS) || has(loop, LG_LIST_MICROTASKS))) {
        loop->reason = LG_REASON_AFTER_THROW;
      }
      return job;
    }
  }
}

static void finish(lg_loop *loop, lg_job *job, lg_result outcome) {
  node_state *node = node_of(loop);
  bool threw = outcome.kind == LG_THROW;
  if (job->queue == LG_QUEUE_IMMEDIATE) finish_immediate(loop, node, threw);
  if (job->role == LG_ROLE_INTERVAL && !(job->flags & LG_JOB_CLEARED)) {
    lg_node_repeat_interval(loop, job);
  }
  if (threw) lg_node_throw(loop, node, job, outcome.value);
  if (!(node->handling || node->dying) || has(loop, LG_LIST_EMITTING)) return;
  if (node->handling) {
    lg_node_handled(loop, node);
  } else if (outcome.kind != LG_ABORT) {
    node->dying = false;
    node->died = true;
    loop->pending_stop = LG_STOP_FAILED;
  }
}

/* Code outside the loop is like a script: a drain follows it, and it revives a dead loop. */
static void resume(lg_loop *loop, bool touched) {
  node_state *node = node_of(loop);
  touched |= node->died;
  node->died = false;
  if (!touched || node->drain || has(loop, LG_LIST_EMITTING)) return;
  if (node_is_exiting(node)) node->stage = NODE_SCRIPT;
  if (node->stage != NODE_SCRIPT) node_drain_then(node, node->stage, node->stage);
}

static void deliver(lg_loop *loop, lg_job *job) {
  lg_job_ready(loop, job, LG_LIST_IO, LG_QUEUE_IO);
}

void lg_node_queue_close(lg_loop *loop, lg_job *job) {
  job->group = node_of(loop)->close_round;
  lg_job_ready(loop, job, LG_LIST_CLOSES, LG_QUEUE_CLOSE);
}

int lg_next_tick(lg_loop *loop, lg_callback callback) {
  if (loop->host != &lg_node_host) return lg_refuse(loop, &callback, LG_EHOST);
  /* Once `exit` has been emitted, Node drops new ticks. */
  if (loop->running && node_is_exiting(node_of(loop))) {
    return lg_refuse(loop, &callback, lg_check(loop));
  }
  return lg_enqueue_call(loop, &callback, LG_LIST_TICKS, LG_QUEUE_NEXT_TICK);
}

int lg_set_immediate(lg_loop *loop, lg_timer *timer, lg_callback callback) {
  if (loop->host != &lg_node_host) return lg_refuse(loop, &callback, LG_EHOST);
  int status = lg_timer_prepare(loop, timer, LG_ROLE_ONCE, &callback);
  if (status) return status;
  lg_timer_place(loop, timer, &loop->lists[LG_LIST_IMMEDIATES], LG_QUEUE_IMMEDIATE, LG_READY);
  return 0;
}

const lg_host lg_node_host = {
    .kind = LG_HOST_NODE,
    .state_size = sizeof(node_state),
    .resume = resume,
    .next = next,
    .finish = finish,
    .coerce_delay = lg_node_coerce_delay,
    .start_timer = lg_node_start_timer,
    .timer_cleared = lg_node_timer_cleared,
    .deliver = deliver,
    .deliver_close = lg_node_queue_close,
};
