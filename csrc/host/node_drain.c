/* What Node does between two callbacks: ticks, microtasks, rejections and uncaught errors. */
#include "core/events.h"
#include "host/node.h"

/* Node's handler queues an empty immediate, so that whatever was skipped gets its drain. */
static void queue_empty_immediate(lg_loop *loop) {
  lg_job *job = lg_job_at(loop, 0, LG_ROLE_CALL, &(lg_callback){0});
  if (!job) {
    loop->pending_stop = -ENOMEM;
    return;
  }
  job->flags = LG_JOB_HIDDEN;
  lg_job_enqueue(loop, job, LG_LIST_IMMEDIATES, LG_QUEUE_IMMEDIATE);
  loop->holds++;
  loop->once_holds++;
}

static void die(lg_loop *loop, node_state *node, void *error, bool emit_exit) {
  node->dying = true;
  lg_fail(loop, error);
  if (emit_exit && !node_is_exiting(node)) lg_emit(loop, LG_EXIT, LG_OK(NULL));
}

static void uncaught(lg_loop *loop, node_state *node, void *error) {
  if (lg_emit(loop, LG_UNCAUGHT_EXCEPTION, LG_FAIL(error))) {
    node->handling = true;
    lg_release(loop, error);
  } else {
    die(loop, node, error, true);
  }
}

void lg_node_throw(lg_loop *loop, node_state *node, const lg_job *job, void *error) {
  bool in_listener = job->role == LG_ROLE_LISTENER;
  if (in_listener) lg_jobs_cancel(loop, &loop->lists[LG_LIST_EMITTING]);
  if (node->dying || (in_listener && loop->emitting == LG_UNCAUGHT_EXCEPTION)) {
    node->handling = false;
    die(loop, node, error, false);
    return;
  }
  /* V8 catches a microtask's exception itself, and Node the script's. */
  if (job->queue != LG_QUEUE_MICROTASK && job->queue != LG_QUEUE_SCRIPT) {
    lg_jobs_cancel(loop, &loop->lists[LG_LIST_REPORTING]);
    node->drain = DRAIN_OFF;
    node->stage = node->stage_on_throw;
    node->threw = true;
  }
  uncaught(loop, node, error);
}

void lg_node_handled(lg_loop *loop, node_state *node) {
  node->handling = false;
  queue_empty_immediate(loop);
}

/* Emits for one promise of the list. False once that is empty. */
static bool report(lg_loop *loop, node_state *node, lg_list_name list, lg_loop_event event) {
  lg_promise *promise = lg_pop_tracked(loop, list);
  if (!promise) return false;
  node->reported = true;
  if (!lg_emit(loop, event, (lg_result){LG_PROMISE, promise}) && event == LG_UNHANDLED_REJECTION) {
    uncaught(loop, node, lg_retain(loop, promise->value));
  }
  lg_promise_release(promise);
  return true;
}

lg_job *lg_node_drain(lg_loop *loop, node_state *node) {
  lg_link *ticks = &loop->lists[LG_LIST_TICKS];
  lg_job *job = NULL;
  if (node->drain == DRAIN_TICKS) {
    loop->reason = LG_REASON_TICKS_FIRST;
    if ((job = lg_job_pop(ticks))) return job;
    node->drain = DRAIN_MICROTASKS;
  }
  if (node->drain == DRAIN_MICROTASKS) {
    bool ticks_wait = !lg_list_empty(ticks);
    loop->reason = ticks_wait ? LG_REASON_MICROTASKS_CONTINUE : LG_REASON_MICROTASKS_FIRST;
    if ((job = lg_job_pop(&loop->lists[LG_LIST_MICROTASKS]))) return job;
    node->drain = ticks_wait ? DRAIN_TICKS : DRAIN_HANDLED;
    node->reported = node->threw = false;
    if (!ticks_wait && lg_list_empty(&loop->lists[LG_LIST_REJECTED]) &&
        lg_list_empty(&loop->lists[LG_LIST_HANDLED_LATE])) {
      node->drain = DRAIN_OFF;
    }
  } else if (node->drain == DRAIN_HANDLED) {
    if (report(loop, node, LG_LIST_HANDLED_LATE, LG_REJECTION_HANDLED)) return NULL;
    lg_start_reporting(loop);
    node->drain = DRAIN_REJECTIONS;
  } else if (!report(loop, node, LG_LIST_REPORTING, LG_UNHANDLED_REJECTION)) {
    node->drain = node->reported ? DRAIN_TICKS : DRAIN_OFF;
  }
  return NULL;
}
