/* Node's timers phase. Node keeps a list of timers for each delay. A pass takes the lists in the
 * order of their expiry, and runs all the due timers of one list before it looks at the next. */
#include "core/timer.h"
#include "host/node/node.h"

/* ---- Setting and clearing ---- */

static void arm(const lg_loop *loop, node_state *node, int64_t after_ms) {
  node->armed = true;
  node->wake_ms = node->reading_ms + later(after_ms, loop->rules.least_delay_ms > 0);
}

uint32_t lg_node_coerce_delay(double delay_ms) {
  return delay_ms >= 1 && delay_ms <= LG_MAX_DELAY_MS ? (uint32_t)delay_ms : 0;
}

static int insert(lg_loop *loop, lg_timer *timer, int64_t start_ns) {
  node_state *node = node_of(loop);
  node_start_at(loop, timer, start_ns);
  int64_t due_ms = node_due_ms(timer);
  node_timer_list *list = lg_node_find_list(&node->timers, timer->delay_ms);
  if (!list) {
    list = lg_node_add_list(loop, timer->delay_ms, due_ms, false);
    if (!list) return -ENOMEM;
    if (due_ms < node->next_expiry_ms) {
      node->next_expiry_ms = due_ms;
      arm(loop, node, due_ms - start_ns / LG_NS_PER_MS);
    }
  }
  lg_timer_place(loop, timer, &list->timers, LG_QUEUE_TIMER, due_ms * LG_NS_PER_MS);
  return 0;
}

int lg_node_start_timer(lg_loop *loop, lg_timer *timer) {
  if (loop->rules.timer_handles) return lg_node_start_handle(loop, timer);
  return insert(loop, timer, node_read_clock(loop, node_of(loop)));
}

void lg_node_repeat_interval(lg_loop *loop, lg_timer *timer, bool threw) {
  if (loop->rules.timer_handles && threw) return;
  void *owner = lg_timer_withdraw(loop, timer); /* it may have refreshed itself */
  int status = loop->rules.timer_handles ? lg_node_repeat_handle(loop, timer)
                                         : insert(loop, timer, node_of(loop)->round_start_ns);
  if (status) loop->pending_stop = status;
  lg_release(loop, owner);
}

void lg_node_timer_cleared(lg_loop *loop, lg_timer *timer, bool was_live) {
  node_state *node = node_of(loop);
  if (node->due == timer) node->due = NULL;
  if (loop->rules.timer_handles) {
    lg_node_handle_cleared(loop, timer);
    return;
  }
  /* Cleared after it fired, it can still be refreshed: Node then waits for it, and calls nothing.
   * Not for a timer without an owner, whose memory may go once it is cleared. */
  if (timer->role == LG_ROLE_TIMEOUT && !was_live && timer->owner) timer->flags |= LG_JOB_HIDDEN;
  if (timer->role == LG_ROLE_ONCE || !was_live || !lg_timer_has_ref(timer)) return;
  node_timer_list *list = lg_node_find_list(&node->timers, timer->delay_ms);
  if (list && lg_list_empty(&list->timers)) lg_node_remove_list(node, list);
}

/* ---- The phase ---- */

/* Node counts from a whole millisecond, so its timers may fire a fraction early. On the real
 * clock ours wait that fraction out, as they would on a slower machine. */
static int64_t exact_due_ns(const lg_timer *timer) {
  return timer->start_ns + timer->delay_ms * LG_NS_PER_MS;
}

int64_t lg_node_wake_ns(lg_loop *loop) {
  node_state *node = node_of(loop);
  if (loop->rules.timer_handles) lg_node_follow_handles(node);
  if (!node->armed) return LG_NEVER;
  if (node->lag_ms && node->wake_ms > node->reading_ms) {
    return (node->wake_ms + node->lag_ms) * LG_NS_PER_MS;
  }
  const node_timer_list *list = node_timer_list_at(node, 0);
  const lg_timer *head = list && !loop->clock.is_virtual ? lg_job_first(&list->timers) : NULL;
  if (head && node_due_ms(head) == node->wake_ms) return exact_due_ns(head);
  return node->wake_ms * LG_NS_PER_MS;
}

static void set_pass(lg_loop *loop, node_state *node, int64_t pass_ms) {
  node->pass_ms = pass_ms;
  if (!loop->recorder.on) return;
  lg_record(loop, (lg_event){.kind = LG_EVENT_TIMER_PASS, .detail = pass_ms});
}

static bool is_time_for_pass(lg_loop *loop, node_state *node) {
  node->timer_nearly_due = false;
  if (loop->rules.timer_handles) lg_node_follow_handles(node);
  node->lag_ms = 0;
  if (!node->armed) return false;
  if (loop->recorder.on) lg_node_note_pass(loop, node);
  node->reading_ms = lg_clock_read_for(loop, node->wake_ms * LG_NS_PER_MS) / LG_NS_PER_MS;
  node->armed = node->wake_ms > node->reading_ms;
  if (node->armed && loop->recorder.on) lg_node_note_near_miss(node, node->reading_ms);
  return !node->armed;
}

/* Where the rules allow a delay of 0, such a timer still waits for the next pass. */
static bool is_too_new(const node_state *node, const lg_timer *timer) {
  return timer && !timer->delay_ms && timer->pass_number == node->pass_count;
}

/* The list that expires first, if it has. If it hasn't, the next pass is set for then. */
static node_timer_list *expired_list(const lg_loop *loop, node_state *node) {
  node_timer_list *list = node_timer_list_at(node, 0);
  if (!list) return NULL;
  if (list->node.key <= node->pass_ms && !is_too_new(node, lg_job_first(&list->timers)))
    return list;
  node->next_expiry_ms = list->node.key;
  arm(loop, node, list->node.key - node->reading_ms);
  return NULL;
}

/* The first timer of the list being run, if it is due. If not, the list goes back to wait. */
static inline lg_timer *due_timer(lg_loop *loop, node_state *node) {
  lg_timer *head = node->list ? lg_job_first(&node->list->timers) : NULL;
  if (head && node_due_ms(head) <= node->pass_ms && !is_too_new(node, head)) return head;
  if (head) {
    int64_t expiry_ms = node_due_ms(head);
    if (loop->rules.timer_handles) {
      expiry_ms = later(expiry_ms, node_read_clock(loop, node) / LG_NS_PER_MS + !!head->delay_ms);
    }
    lg_node_postpone_list(loop, node->list, expiry_ms);
  } else if (node->list) {
    node->handle_closing = loop->rules.timer_handles;
    lg_node_remove_list(node, node->list);
  }
  return NULL;
}

static inline lg_job *take_due(lg_loop *loop, node_state *node) {
  lg_timer *timer = node->due;
  lg_reason reason = node->ran_timer ? LG_REASON_TIMER_SAME_LIST : LG_REASON_TIMER_DUE;
  node->due = NULL;
  node->ran_timer = true;
  if (!timer) return NULL;
  if (!loop->clock.is_virtual && node_due_ms(timer) <= node->pass_ms) {
    lg_clock_sleep_until(loop, exact_due_ns(timer));
  }
  lg_timer_unlink(loop, timer);
  timer->host_state |= HAS_FIRED;
  if (timer->host_state & HAS_PRIVATE_LIST) lg_node_leave_handle(node, timer);
  if (timer->role == LG_ROLE_INTERVAL) node->round_start_ns = node_read_clock(loop, node);
  node_give_reason(loop, node, reason);
  loop->by_chance = loop->recorder.on && lg_node_timer_is_lucky(loop, node, timer);
  return timer;
}

/* The drain for one timer comes only once the next has been found due. After an exception the pass
 * starts over, with the same clock reading. */
static lg_job *run_pass(lg_loop *loop, node_state *node) {
  LG_RESUME(node->pass_bookmark);
  node->next_expiry_ms = LG_NEVER;
  for (node->ran_list = false; (node->list = expired_list(loop, node)); node->ran_list = true) {
    if (node->ran_list) LG_RUN(lg_node_drain(loop, node));
    for (node->ran_timer = false; (node->due = due_timer(loop, node));) {
      if (node->ran_timer && node_drains_each(loop)) LG_RUN(lg_node_drain(loop, node));
      LG_RUN(take_due(loop, node));
    }
  }
  LG_END;
}

/* Node 10 gave each list a pass of its own, with a new reading and a drain at its end. */
static lg_job *run_handle(lg_loop *loop, node_state *node) {
  if (!node->pass_bookmark && node->ran_private) return NULL; /* its timer threw */
  LG_RESUME(node->pass_bookmark);
  set_pass(loop, node, node_read_clock(loop, node) / LG_NS_PER_MS);
  node->ran_timer = false;
  node->ran_private = node->list && node->list->is_private;
  if (node->ran_private) {
    node->due = lg_job_first(&node->list->timers);
    LG_RUN(take_due(loop, node));
  }
  while (!node->ran_private && (node->due = due_timer(loop, node))) {
    if (node->ran_timer && node_drains_each(loop)) LG_RUN(lg_node_drain(loop, node));
    LG_RUN(take_due(loop, node));
  }
  LG_RUN(lg_node_drain(loop, node));
  LG_END;
}

static lg_job *run_handles(lg_loop *loop, node_state *node) {
  LG_RESUME(node->handles_bookmark);
  while ((node->list = expired_list(loop, node))) {
    node->ran_private = false;
    LG_RUN_ALL(run_handle(loop, node));
    node->pass_ms = node->reading_ms;
  }
  if (loop->clock.is_virtual) node->lag_ms = loop->clock.now_ns / LG_NS_PER_MS - node->reading_ms;
  LG_END;
}

lg_job *lg_node_run_timers(lg_loop *loop, node_state *node) {
  if (!node->phase_bookmark && !is_time_for_pass(loop, node)) return NULL;
  LG_RESUME(node->phase_bookmark);
  loop->phase = LG_PHASE_TIMERS;
  set_pass(loop, node, node->reading_ms);
  node->pass_count++;
  LG_RUN_ALL(loop->rules.timer_handles ? run_handles(loop, node) : run_pass(loop, node));
  if (loop->recorder.on) lg_node_note_near_miss(node, node->pass_ms);
  set_pass(loop, node, NODE_NO_PASS);
  if (!loop->rules.timer_handles) LG_RUN(lg_node_drain(loop, node));
  LG_END;
}
