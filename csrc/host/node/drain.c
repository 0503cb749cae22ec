/* What Node does between two callbacks. It runs all the ticks, then all the microtasks, and again
 * until both queues are empty. Then it reports the rejections that are still unhandled.
 *
 * continue_drain() is the heart of it. Setting node->drain to DRAIN_TICKS asks for a drain, as
 * node_callback() in node.h does for each callback that a phase hands out. */
#include "core/events.h"
#include "core/promise.h"
#include "core/timer.h"
#include "host/node/node.h"

LG_RARE static bool report(lg_loop *loop, node_state *node, lg_list_name list, lg_loop_event event);
LG_RARE static void put_off(lg_loop *loop, node_state *node);
LG_RARE static lg_job *stop_dead(lg_loop *loop, node_state *node);

/* ---- The drain ---- */

static lg_job *spend(lg_loop *loop, lg_link *list) {
  lg_job *job = lg_job_pop(list);
  loop->budget_left -= job != NULL;
  return job;
}

static bool has_reports(const lg_loop *loop) {
  return lg_has(loop, LG_LIST_REJECTED) || lg_has(loop, LG_LIST_HANDLED_LATE) ||
         lg_has(loop, LG_LIST_REPORTING);
}

/* The microtask queue is empty, and the drain goes on to this stage. */
static void end_microtasks(lg_loop *loop, node_state *node, node_drain stage) {
  node->drain = stage;
  if (stage != DRAIN_TICKS) lg_renew_budget(loop);
  node->reported = node->skipped_drain = node->over_budget = false;
}

/* Gives the drain's next job, or moves it on by one stage. */
static lg_job *continue_drain(lg_loop *loop, node_state *node) {
  lg_job *job = NULL;
  if (!loop->budget_left && node_must_drain(loop, node)) {
    put_off(loop, node);
    return NULL;
  }
  if (node->drain == DRAIN_TICKS) {
    loop->reason = LG_REASON_TICKS_FIRST;
    if ((job = spend(loop, &node->lists[NODE_TICKS]))) return job;
    node->drain = DRAIN_MICROTASKS;
  }
  if (node->drain == DRAIN_MICROTASKS) {
    bool ticks_wait = node_has(node, NODE_TICKS);
    loop->reason = ticks_wait ? LG_REASON_MICROTASKS_CONTINUE : LG_REASON_MICROTASKS_FIRST;
    if ((job = spend(loop, &loop->lists[LG_LIST_MICROTASKS]))) return job;
    node_drain after_queues = has_reports(loop) ? DRAIN_HANDLED : DRAIN_OFF;
    end_microtasks(loop, node, ticks_wait ? DRAIN_TICKS : after_queues);
  } else if (node->drain == DRAIN_HANDLED) {
    if (report(loop, node, LG_LIST_HANDLED_LATE, LG_REJECTION_HANDLED)) return NULL;
    lg_start_reporting(loop);
    node->drain = DRAIN_REJECTIONS;
  } else if (!report(loop, node, LG_LIST_REPORTING, LG_UNHANDLED_REJECTION)) {
    node->drain = node->reported ? DRAIN_TICKS : DRAIN_OFF;
  }
  return NULL;
}

/* The listeners of an error come first. If nobody heard the error, the loop is `dying`. */
LG_APART static lg_job *next_in_between(lg_loop *loop, node_state *node) {
  for (lg_job *job = NULL;;) {
    if (lg_has(loop, LG_LIST_EMITTING)) return lg_next_listener(loop);
    if (node->dying) return stop_dead(loop, node);
    if (!node->drain || (job = continue_drain(loop, node))) return job;
  }
}

lg_job *lg_node_between_callbacks(lg_loop *loop, node_state *node) {
  /* Most callbacks leave nothing to drain, so that case takes a short cut. */
  if (node->drain != DRAIN_TICKS || node_must_drain(loop, node) || has_reports(loop) ||
      lg_has(loop, LG_LIST_EMITTING) || node->dying) {
    return next_in_between(loop, node);
  }
  end_microtasks(loop, node, DRAIN_OFF);
  return NULL;
}

lg_job *lg_node_drain(lg_loop *loop, node_state *node) {
  node->drain = DRAIN_TICKS;
  return lg_node_between_callbacks(loop, node);
}

/* ---- Uncaught errors ---- */

static void die(lg_loop *loop, node_state *node, void *error, bool emit_exit) {
  node->dying = true;
  lg_fail(loop, error);
  if (emit_exit && !node->exiting) lg_emit(loop, LG_EXIT, LG_OK(NULL));
}

LG_RARE static lg_job *stop_dead(lg_loop *loop, node_state *node) {
  node->dying = false;
  node->died = true;
  return lg_stop_run(loop, LG_STOP_FAILED);
}

static void uncaught(lg_loop *loop, node_state *node, void *error) {
  if (lg_emit(loop, LG_UNCAUGHT_EXCEPTION, LG_FAIL(error))) {
    node->handling = true;
    lg_release(loop, error);
  } else {
    die(loop, node, error, true);
  }
}

/* In Node the exception leaves all the JavaScript that was running, the drain included. Node then
 * calls the timers or the immediates again. */
static void unwind(lg_loop *loop, node_state *node, const lg_job *job) {
  if (node_drains_each(loop)) lg_jobs_cancel(loop, &loop->lists[LG_LIST_REPORTING]);
  lg_renew_budget(loop);
  node->drain = DRAIN_OFF;
  node->skipped_drain = true;
  if (node->outside_drain) return;
  node->emit_threw = true;
  node->pass_bookmark = 0;
  if (job->queue != LG_QUEUE_IMMEDIATE) return;
  /* With no immediate left to go on with, the check phase starts over. In Node 10 it did so only
   * if an earlier one had thrown too, and otherwise ended with no drain. */
  if (node_has(node, NODE_CHECKING)) {
    node->check_threw = true;
  } else if (node_drains_each(loop) || node->check_threw) {
    node->phase_bookmark = 0;
  } else {
    node->owes_drain = false;
  }
}

static void threw(lg_loop *loop, node_state *node, const lg_job *job, void *error) {
  bool in_listener = job->role == LG_ROLE_LISTENER;
  if (in_listener) lg_jobs_cancel(loop, &loop->lists[LG_LIST_EMITTING]);
  if (node->dying || (in_listener && loop->emitting == LG_UNCAUGHT_EXCEPTION)) {
    node->handling = false;
    die(loop, node, error, false);
    return;
  }
  /* V8 catches a microtask's exception itself, and Node the script's, which Node 10 did not. */
  bool is_caught =
      job->queue == LG_QUEUE_MICROTASK || (job->queue == LG_QUEUE_SCRIPT && node_drains_each(loop));
  if (!is_caught) unwind(loop, node, job);
  uncaught(loop, node, error);
}

static lg_result note_drain(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)self, (void)input;
  node_of(loop)->will_drain = false;
  return LG_OK(NULL);
}

/* Node's handler queues an empty immediate, so that whatever was skipped gets its drain. */
static void queue_empty_immediate(lg_loop *loop, node_state *node) {
  lg_job *job = lg_job_hidden(loop, note_drain);
  if (!job) return;
  lg_job_place(loop, job, &node->lists[NODE_IMMEDIATES], LG_QUEUE_IMMEDIATE, LG_READY);
  lg_timer_count_hold(loop, job, true);
}

LG_RARE void lg_node_handle_errors(lg_loop *loop, node_state *node, const lg_job *job,
                                   lg_result outcome) {
  if (outcome.kind == LG_THROW) threw(loop, node, job, outcome.value);
  if (lg_has(loop, LG_LIST_EMITTING)) return;
  if (node->handling) {
    node->handling = false;
    queue_empty_immediate(loop, node);
  } else if (node->dying && outcome.kind != LG_ABORT) {
    stop_dead(loop, node);
    loop->pending_stop = LG_STOP_FAILED;
  }
}

/* ---- The rare parts of a drain ---- */

/* Emits the event for one promise of the list. False once that is empty. */
LG_RARE static bool report(lg_loop *loop, node_state *node, lg_list_name list,
                           lg_loop_event event) {
  lg_promise *promise = lg_pop_tracked(loop, list);
  if (!promise) return false;
  bool is_unhandled = event == LG_UNHANDLED_REJECTION;
  /* Node 10 looked at each promise again, and began no new round for a late handler. */
  bool is_stale = !node_drains_each(loop) && is_unhandled && (promise->flags & LG_PROMISE_HANDLED);
  node->reported |= !is_stale && (is_unhandled || node_drains_each(loop));
  if (!is_stale && !lg_emit(loop, event, (lg_result){LG_PROMISE, promise}) && is_unhandled) {
    if (loop->rules.fatal_rejections) {
      uncaught(loop, node, lg_retain(loop, promise->value));
    } else {
      loop->warns = true;
      loop->binding.report(loop, promise->value);
      loop->warns = false;
    }
  }
  lg_promise_release(promise);
  return true;
}

/* The budget is spent. The rest wait for the next drain, which an empty immediate makes sure of. */
LG_RARE static void put_off(lg_loop *loop, node_state *node) {
  lg_renew_budget(loop);
  node->drain = DRAIN_OFF;
  node->over_budget = true;
  if (!node->will_drain) queue_empty_immediate(loop, node);
  node->will_drain = true;
}
