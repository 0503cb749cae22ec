/* Node 10's timers, under the rule timer_handles. Each list was a libuv timer, or "handle", of its
 * own. A timer that lost its ref left its list for good, and got a handle to itself: here, a
 * private list. */
#include <stddef.h>

#include "core/timer.h"
#include "host/node/node.h"

void lg_node_follow_handles(node_state *node) {
  const node_timer_list *first = node_timer_list_at(node, 0);
  node->armed = first;
  if (first) node->wake_ms = first->node.key;
}

/* The timer was alone in that list, so its link still leads back to it. */
void lg_node_leave_handle(node_state *node, lg_timer *timer) {
  if (!(timer->host_state & HAS_PRIVATE_LIST)) return;
  timer->host_state &= (uint8_t)~HAS_PRIVATE_LIST;
  char *list = (char *)timer->link.previous - offsetof(node_timer_list, timers);
  lg_node_remove_list(node, (node_timer_list *)list);
}

/* A new handle waits for `wait_ms` from the latest reading, whenever its timer started. */
static int place(lg_loop *loop, lg_timer *timer, int64_t start_ns, int64_t wait_ms) {
  node_state *node = node_of(loop);
  node_start_at(loop, timer, start_ns);
  int64_t expiry_ms = later(node->reading_ms + wait_ms, node_due_ms(timer));
  bool is_private = timer->host_state & HAS_HANDLE;
  lg_node_leave_handle(node, timer);
  node_timer_list *list = is_private ? NULL : lg_node_find_list(&node->timers, timer->delay_ms);
  if (!list) list = lg_node_add_list(loop, timer->delay_ms, expiry_ms, is_private);
  if (!list) return -ENOMEM;
  if (is_private) timer->host_state |= HAS_PRIVATE_LIST;
  lg_timer_place(loop, timer, &list->timers, LG_QUEUE_TIMER, node_due_ms(timer) * LG_NS_PER_MS);
  return 0;
}

int lg_node_start_handle(lg_loop *loop, lg_timer *timer) {
  node_state *node = node_of(loop);
  /* Refreshing a handle doesn't read the clock. */
  bool is_stale = (timer->host_state & HAS_HANDLE) && loop->clock.is_virtual;
  int64_t start_ns = is_stale ? node->reading_ms * LG_NS_PER_MS : node_read_clock(loop, node);
  return place(loop, timer, start_ns, timer->delay_ms);
}

/* A round that overran its interval is followed by a pause of 1 ms. */
int lg_node_repeat_handle(lg_loop *loop, lg_timer *timer) {
  if (timer->host_state & HAS_HANDLE) return lg_node_start_handle(loop, timer);
  node_state *node = node_of(loop);
  node_read_clock(loop, node);
  int64_t least_ns = (node->reading_ms + 1 - timer->delay_ms) * LG_NS_PER_MS;
  return place(loop, timer, later(node->round_start_ns, least_ns), timer->delay_ms);
}

/* Whether the list for the timer's delay was empty, and so has been dropped. */
static bool drop_empty_list(node_state *node, const lg_timer *timer) {
  node_timer_list *list = lg_node_find_list(&node->timers, timer->delay_ms);
  if (!list || !lg_list_empty(&list->timers)) return false;
  lg_node_remove_list(node, list);
  return true;
}

void lg_node_handle_cleared(lg_loop *loop, lg_timer *timer) {
  node_state *node = node_of(loop);
  if (timer->role == LG_ROLE_ONCE) return;
  lg_node_leave_handle(node, timer);
  node->handle_closing |= (timer->host_state & HAS_HANDLE) || drop_empty_list(node, timer);
}

int lg_node_timer_unrefed(lg_loop *loop, lg_timer *timer) {
  if (!loop->rules.timer_handles || timer->role == LG_ROLE_ONCE ||
      (timer->flags & LG_JOB_CLEARED) || (timer->host_state & HAS_HANDLE)) {
    return 0;
  }
  node_state *node = node_of(loop);
  node_read_clock(loop, node);
  if (timer->role == LG_ROLE_TIMEOUT && (timer->host_state & HAS_FIRED)) {
    if (timer->owner) lg_timer_cancel(loop, timer);
    return 0;
  }
  if (node->due == timer) node->due = NULL;
  void *owner = lg_timer_withdraw(loop, timer);
  /* It takes over the handle of a list that it leaves empty, even while that list is being run. */
  bool is_running = node->list;
  drop_empty_list(node, timer);
  node->ran_private |= is_running && !node->list;
  timer->host_state |= HAS_HANDLE;
  int status = place(loop, timer, timer->start_ns, 0);
  if (status) lg_timer_cancel(loop, timer);
  lg_release(loop, owner);
  return status;
}
