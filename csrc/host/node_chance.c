/* Tells, for the recording, whether one millisecond slipping by could have put another step first.
 *
 * A slip delays every timer set after it, until the loop sleeps for a timer that was set before.
 * A job's id is the index of its SCHEDULED event, so the older timer has the smaller id. */
#include "host/node.h"

/* Bounds that keep recording cheap. Past them a race goes unmarked, and only a search finds it. */
enum { MAX_LISTS = 15, MAX_ANCESTORS = 32 };

static size_t lists_to_look_at(const lg_loop *loop) {
  return loop->timers.heap.count < MAX_LISTS ? loop->timers.heap.count : MAX_LISTS;
}

static const lg_timer *head_at(const lg_loop *loop, size_t index) {
  return lg_job_first(&lg_timer_lists_at(&loop->timers, index)->timers);
}

void lg_node_note_pass(lg_loop *loop, node_state *node) {
  node->pass_event = loop->recorder.count;
  node->first_timer = LG_NO_ID;
}

void lg_node_note_near_miss(lg_loop *loop, node_state *node, int64_t pass_ms) {
  node->timer_nearly_due = false;
  for (size_t i = 0; i < lists_to_look_at(loop); i++) {
    const lg_timer *head = head_at(loop, i);
    node->timer_nearly_due |=
        head && head->id < node->pass_event && lg_timer_due_ms(head) == pass_ms + 1;
  }
}

/* Whether `rival` would keep its time after a slip just before `timer` was set. */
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
  int64_t due_ms = lg_timer_due_ms(timer);
  for (size_t i = 0; i < lists_to_look_at(loop); i++) {
    const lg_timer *rival = head_at(loop, i);
    if (!rival || rival->delay_ms == timer->delay_ms) continue;
    /* In a tie, the older one goes first. */
    int64_t lead_ms = lg_timer_due_ms(rival) - due_ms;
    if (lead_ms == (rival->id < timer->id) && keeps_time(loop, rival, timer)) return true;
  }
  return false;
}

bool lg_node_timer_is_lucky(lg_loop *loop, node_state *node, const lg_timer *timer) {
  /* Set a moment later, it would have missed the pass that an older timer woke the loop for. */
  bool just_made_it = node->first_timer < timer->id && !loop->spun &&
                      lg_timer_due_ms(timer) == loop->timers.pass_ms;
  if (node->first_timer == LG_NO_ID) node->first_timer = timer->id;
  return (just_made_it && !lg_list_empty(&loop->lists[LG_LIST_IMMEDIATES])) ||
         has_rival_timer(loop, timer);
}
