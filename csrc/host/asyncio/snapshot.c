/* The ready queue runs oldest first and timers by their time, which is how entries sort anyway. */
#include "host/asyncio/asyncio.h"
#include "record/entries.h"

uint32_t lg_asyncio_group_of(lg_loop *loop, const lg_job *job) { return (void)loop, (void)job, 0; }

int lg_asyncio_snapshot(lg_loop *loop, lg_entries *entries, int64_t now_ns) {
  (void)now_ns;
  const asyncio_state *state = asyncio_of(loop);
  if (lg_entries_add_list(loop, entries, &state->lists[ASYNCIO_THIS_TURN]) ||
      lg_entries_add_list(loop, entries, &state->lists[ASYNCIO_READY])) {
    return -ENOMEM;
  }
  LG_LIST_EACH(link, &state->lists[ASYNCIO_TIMERS]) {
    if (lg_entries_add(loop, entries, (lg_job *)link)) return -ENOMEM;
    lg_entry *entry = &entries->items[entries->count - 1];
    entry->due_ns = entry->rank.time = later(state->timers[((lg_job *)link)->heap_index].due_ns, 0);
  }
  return 0;
}

/* A timer that is never due stands after the rest of what waits, as it does in a live loop. */
int lg_asyncio_recall(const lg_replay *replay, uint32_t count, lg_entries *entries,
                      int64_t now_ns) {
  (void)replay, (void)count, (void)now_ns;
  for (lg_entry *entry = entries->items; entry < entries->items + entries->count; entry++) {
    entry->rank.list = entry->queue == LG_QUEUE_TIMER;
  }
  return 0;
}

bool lg_asyncio_begins_turn(const lg_step *step, lg_phase last_phase, bool repeats) {
  return repeats || step->phase != last_phase;
}

/* Chance decides when something joins the ready queue, and never the order inside it. */
bool lg_asyncio_could_swap(const lg_event *events, const lg_step *task, const lg_step *rival) {
  if (task->reason == LG_REASON_READY_IO || rival->reason == LG_REASON_READY_IO) return true;
  return task->reason == LG_REASON_READY_TIMER && rival->reason == LG_REASON_READY_TIMER &&
         rival->ready_ns - task->ready_ns <= LG_NS_PER_MS &&
         events[rival->begin].id < events[task->begin].id;
}
