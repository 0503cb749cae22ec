/* Node's timers: how they join their lists, and the pass that runs them. */
#include "core/timer.h"
#include "host/node.h"

static int64_t read_clock(lg_loop *loop, node_state *node) {
  int64_t now_ns = lg_clock_read(loop);
  node->reading_ms = now_ns / LG_NS_PER_MS;
  return now_ns;
}

static void arm(node_state *node, int64_t after_ms) {
  node->armed = true;
  node->wake_ms = node->reading_ms + (after_ms > 0 ? after_ms : 1);
}

uint32_t lg_node_coerce_delay(double delay_ms) {
  return delay_ms >= 1 && delay_ms <= LG_MAX_DELAY_MS ? (uint32_t)delay_ms : 1;
}

static int insert(lg_loop *loop, lg_timer *timer, int64_t start_ns) {
  node_state *node = node_of(loop);
  timer->start_ns = start_ns;
  int64_t due_ms = lg_timer_due_ms(timer);
  lg_timer_list *list = lg_timer_list_find(&loop->timers, timer->delay_ms);
  if (!list) {
    list = lg_timer_list_add(loop, timer->delay_ms, due_ms);
    if (!list) return -ENOMEM;
    if (!node->next_expiry_ms || due_ms < node->next_expiry_ms) {
      node->next_expiry_ms = due_ms;
      arm(node, timer->delay_ms);
    }
  }
  lg_timer_place(loop, timer, &list->timers, LG_QUEUE_TIMER, due_ms * LG_NS_PER_MS);
  return 0;
}

int lg_node_start_timer(lg_loop *loop, lg_timer *timer) {
  return insert(loop, timer, read_clock(loop, node_of(loop)));
}

void lg_node_repeat_interval(lg_loop *loop, lg_timer *timer) {
  void *owner = lg_timer_withdraw(loop, timer); /* it may have refreshed itself */
  int status = insert(loop, timer, node_of(loop)->round_start_ns);
  if (status) loop->pending_stop = status;
  lg_release(loop, owner);
}

static void remove_list(lg_loop *loop, node_state *node, lg_timer_list *list) {
  if (node->list == list) node->list = NULL;
  lg_timer_list_remove(&loop->timers, list);
}

void lg_node_timer_cleared(lg_loop *loop, lg_timer *timer, bool was_live) {
  node_state *node = node_of(loop);
  if (node->due == timer) node->due = NULL;
  /* Cleared after it fired, it can still be refreshed: Node then waits for it, and calls nothing.
   * Not for a timer without an owner, whose memory may go once it is cleared. */
  if (timer->role == LG_ROLE_TIMEOUT && !was_live && timer->owner) timer->flags |= LG_JOB_HIDDEN;
  if (timer->role == LG_ROLE_ONCE || !was_live || !lg_timer_has_ref(timer)) return;
  lg_timer_list *list = lg_timer_list_find(&loop->timers, timer->delay_ms);
  if (list && lg_list_empty(&list->timers)) remove_list(loop, node, list);
}

/* Node counts from a whole millisecond, so its timers may fire a fraction early. On the real
 * clock ours wait that fraction out, as they would on a slower machine. */
static int64_t exact_due_ns(const lg_timer *timer) {
  return timer->start_ns + timer->delay_ms * LG_NS_PER_MS;
}

int64_t lg_node_wake_ns(lg_loop *loop) {
  const node_state *node = node_of(loop);
  if (!node->armed) return LG_NEVER;
  const lg_timer_list *list = lg_timer_lists_first(&loop->timers);
  const lg_timer *head = list && !loop->clock.is_virtual ? lg_job_first(&list->timers) : NULL;
  if (head && lg_timer_due_ms(head) == node->wake_ms) return exact_due_ns(head);
  return node->wake_ms * LG_NS_PER_MS;
}

static void begin_phase(lg_loop *loop, node_state *node) {
  node->stage = NODE_TURN_END;
  node->timer_nearly_due = false;
  if (!node->armed) return;
  if (loop->recorder.on) lg_node_note_pass(loop, node);
  node->reading_ms = lg_clock_read_for(loop, node->wake_ms * LG_NS_PER_MS) / LG_NS_PER_MS;
  if (node->wake_ms > node->reading_ms) {
    if (loop->recorder.on) lg_node_note_near_miss(loop, node, node->reading_ms);
    return;
  }
  node->armed = false;
  loop->phase = LG_PHASE_TIMERS;
  lg_timer_lists_set_pass(loop, node->reading_ms);
  node->stage = NODE_TIMERS_PASS;
}

static void next_list(lg_loop *loop, node_state *node) {
  lg_timer_list *list = lg_timer_lists_first(&loop->timers);
  if (!list || list->node.key > loop->timers.pass_ms) {
    if (list) {
      node->next_expiry_ms = list->node.key;
      arm(node, list->node.key - node->reading_ms);
    }
    if (loop->recorder.on) lg_node_note_near_miss(loop, node, loop->timers.pass_ms);
    lg_timer_lists_set_pass(loop, LG_NO_PASS);
    node_drain_then(node, NODE_TURN_END, NODE_TURN_END);
    return;
  }
  node->list = list;
  node->ran_timer = false;
  node->stage = NODE_TIMERS_HEAD;
  if (node->ran_list) node_drain_then(node, NODE_TIMERS_HEAD, NODE_TIMERS_PASS);
  node->ran_list = true;
}

static void test_head(lg_loop *loop, node_state *node) {
  lg_timer_list *list = node->list;
  lg_timer *head = list ? lg_job_first(&list->timers) : NULL;
  if (head && lg_timer_due_ms(head) <= loop->timers.pass_ms) {
    node->due = head;
    node->stage = NODE_TIMERS_RUN;
    if (node->ran_timer) node_drain_then(node, NODE_TIMERS_RUN, NODE_TIMERS_PASS);
    return;
  }
  if (head) {
    lg_timer_list_postpone(loop, list, lg_timer_due_ms(head));
  } else if (list) {
    remove_list(loop, node, list);
  }
  node->stage = NODE_TIMERS_LIST;
}

static lg_job *take_due(lg_loop *loop, node_state *node) {
  lg_timer *timer = node->due;
  bool first_of_list = !node->ran_timer;
  node->due = NULL;
  node->ran_timer = true;
  node->stage = NODE_TIMERS_HEAD;
  node->stage_on_throw = NODE_TIMERS_PASS;
  if (!timer) return NULL;
  if (!loop->clock.is_virtual && lg_timer_due_ms(timer) <= loop->timers.pass_ms) {
    lg_clock_sleep_until(loop, exact_due_ns(timer));
  }
  lg_timer_unlink(loop, timer);
  if (timer->role == LG_ROLE_INTERVAL) node->round_start_ns = read_clock(loop, node);
  loop->reason = first_of_list ? LG_REASON_TIMER_DUE : LG_REASON_TIMER_SAME_LIST;
  loop->by_chance = loop->recorder.on && lg_node_timer_is_lucky(loop, node, timer);
  return timer;
}

lg_job *lg_node_timers(lg_loop *loop, node_state *node) {
  switch (node->stage) {
    case NODE_TIMERS:
      begin_phase(loop, node);
      return NULL;
    case NODE_TIMERS_PASS: /* also after an exception, with the same clock reading */
      node->next_expiry_ms = 0;
      node->ran_list = false;
      node->stage = NODE_TIMERS_LIST;
      return NULL;
    case NODE_TIMERS_LIST:
      next_list(loop, node);
      return NULL;
    case NODE_TIMERS_HEAD:
      test_head(loop, node);
      return NULL;
    default:
      return take_due(loop, node);
  }
}
