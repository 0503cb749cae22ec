/* Where a real clock could have given another order.
 *
 * On a real machine a millisecond may tick over between any two lines. That delays every timer
 * set afterwards, until the loop sleeps for a timer that was set before. A job's id is the index
 * of its SCHEDULED event, so the older of two timers has the smaller id. */
#include "host/node/node.h"

/* Bounds that keep this cheap. Past them a race goes unmarked, and only a search finds it. */
enum { MAX_LISTS = 15, MAX_ANCESTORS = 32, MAX_TIMERS_OF_LIST = 256 };

/* ---- Marking steps while recording ---- */

static size_t lists_to_look_at(const node_state *node) {
  return node->timers.heap.count < MAX_LISTS ? node->timers.heap.count : MAX_LISTS;
}

static const lg_timer *head_at(const node_state *node, size_t index) {
  return lg_job_first(&node_timer_list_at(node, index)->timers);
}

void lg_node_note_pass(lg_loop *loop, node_state *node) {
  node->pass_event = loop->recorder.count;
  node->first_timer = LG_NO_ID;
}

void lg_node_note_near_miss(node_state *node, int64_t pass_ms) {
  node->timer_nearly_due = false;
  for (size_t i = 0; i < lists_to_look_at(node); i++) {
    const lg_timer *head = head_at(node, i);
    node->timer_nearly_due |=
        head && head->id < node->pass_event && node_due_ms(head) == pass_ms + 1;
  }
}

/* Whether `rival` would keep its time if a millisecond passed just before `timer` was set. */
static bool keeps_time(const lg_loop *loop, const lg_timer *rival, const lg_timer *timer) {
  const lg_event *events = loop->recorder.events;
  uint32_t id = rival->id;
  if (id < timer->id) return true;
  for (int i = 0; i < MAX_ANCESTORS && id != LG_NO_ID && events[id].id != LG_NO_ID; i++) {
    uint32_t begin = events[id].id;
    id = events[begin].id;
    if (id >= timer->id) continue;
    return begin > timer->id && events[id].queue == LG_QUEUE_TIMER &&
           events[id].detail > timer->start_ns && events[begin].time_ns == events[id].detail;
  }
  return false;
}

static bool has_rival_timer(const lg_loop *loop, const lg_timer *timer) {
  int64_t due_ms = node_due_ms(timer);
  for (size_t i = 0; i < lists_to_look_at(node_of(loop)); i++) {
    const lg_timer *rival = head_at(node_of(loop), i);
    if (!rival || rival->delay_ms == timer->delay_ms) continue;
    /* In a tie, the older one goes first. */
    int64_t lead_ms = node_due_ms(rival) - due_ms;
    if (lead_ms == (rival->id < timer->id) && keeps_time(loop, rival, timer)) return true;
  }
  return false;
}

bool lg_node_timer_is_lucky(lg_loop *loop, node_state *node, const lg_timer *timer) {
  /* An older timer woke the loop. Set a moment later, this one would have missed that pass. */
  bool just_made_it =
      node->first_timer < timer->id && !loop->spun && node_due_ms(timer) == node->pass_ms;
  if (node->first_timer == LG_NO_ID) node->first_timer = timer->id;
  return (just_made_it && node_has(node, NODE_IMMEDIATES)) || has_rival_timer(loop, timer);
}

bool lg_node_could_swap(const lg_event *events, const lg_step *task, const lg_step *rival) {
  if (rival->ready_ns - task->started_ns > LG_NS_PER_MS) return false;
  if (task->queue != rival->queue) return true;
  if (task->queue == LG_QUEUE_TIMER) return events[rival->begin].id < events[task->begin].id;
  return task->queue != LG_QUEUE_IMMEDIATE;
}

/* ---- What simulated I/O races with ---- */

bool lg_node_has_work(lg_loop *loop) {
  const node_state *node = node_of(loop);
  for (node_list list = 0; list < NODE_QUEUE_COUNT; list++) {
    if (list != NODE_IO && node_has(node, list)) return true;
  }
  return node->port_signalled;
}

int64_t lg_node_first_timer_ns(lg_loop *loop) {
  const node_state *node = node_of(loop);
  for (size_t i = 0; i < node->timers.heap.count; i++) {
    if (head_at(node, i)) return node_timer_list_at(node, 0)->node.key * LG_NS_PER_MS;
  }
  return LG_NEVER;
}

int64_t lg_node_next_due_ns(lg_loop *loop, int64_t after_ns) {
  int64_t next_ns = LG_NEVER;
  for (size_t i = 0; i < node_of(loop)->timers.heap.count; i++) {
    int looked_at = 0;
    LG_LIST_EACH(link, &node_timer_list_at(node_of(loop), i)->timers) {
      int64_t due_ns = node_due_ms((lg_timer *)link) * LG_NS_PER_MS;
      if (due_ns > after_ns) next_ns = earlier(next_ns, due_ns);
      if (due_ns > after_ns || ++looked_at == MAX_TIMERS_OF_LIST) break;
    }
  }
  return next_ns;
}
