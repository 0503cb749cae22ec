/* Rebuilds the queues from a recording, which may come from a file and so is not trusted. */
#include "core/job.h"
#include "record/entries.h"

/* For each SCHEDULED event: the event that last placed that job, plus one, or 0 once it left. */
static int follow_jobs(const lg_event *events, uint32_t count, uint32_t *placed, int64_t *pass_ms) {
  for (uint32_t i = 0; i < count; i++) {
    const lg_event *event = &events[i];
    if (event->queue > LG_QUEUE_WAITING) return -EINVAL;
    switch (event->kind) {
      case LG_EVENT_SCHEDULED:
        placed[i] = i + 1;
        break;
      case LG_EVENT_READY:
      case LG_EVENT_CANCELLED:
      case LG_EVENT_BEGIN:
        if (event->id >= i || !placed[event->id]) return -EINVAL;
        placed[event->id] = event->kind == LG_EVENT_READY ? i + 1 : 0;
        break;
      case LG_EVENT_TIMER_PASS:
        *pass_ms = event->detail;
        break;
      default:
        break;
    }
  }
  return 0;
}

static int collect(const lg_event *events, uint32_t count, const uint32_t *placed,
                   const uint32_t *firsts, lg_entries *entries) {
  for (uint32_t i = 0; i < count; i++) {
    if (!placed[i]) continue;
    if (lg_entries_reserve(entries)) return -ENOMEM;
    const lg_event *placing = &events[placed[i] - 1];
    int64_t moved_due_ns = placing->queue == LG_QUEUE_WAITING ? LG_NEVER : LG_READY;
    entries->items[entries->count++] =
        (lg_entry){.queue = (lg_queue)placing->queue,
                   .role = (lg_role)events[i].code,
                   .id = i,
                   .due_ns = placing == &events[i] ? placing->detail : moved_due_ns,
                   .group = placing->group,
                   .list_id = placing == &events[i] ? firsts[i] : 0,
                   .position = placed[i]};
  }
  return 0;
}

/* For each delayed task of a browser: the event that gave it its place in ties, plus one. An
 * interval keeps its place, or gets one at the start of its last round with no delay. */
static void find_firsts(const lg_event *events, uint32_t count, uint32_t *firsts) {
  uint32_t running = 0;
  for (uint32_t i = 0; i < count; i++) {
    const lg_event *event = &events[i];
    if (event->kind == LG_EVENT_BEGIN) running = firsts[event->id] ? firsts[event->id] : i + 1;
    if (event->kind == LG_EVENT_SCHEDULED && event->queue == LG_QUEUE_TASK &&
        event->detail != LG_READY) {
      firsts[i] = event->reason ? running : i + 1;
    }
  }
}

static lg_entry *first_of_list(lg_entry *timers, size_t count, uint32_t delay_ms) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (timers[middle].group < delay_ms) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < count && timers[low].group == delay_ms ? &timers[low] : NULL;
}

static void key_lists(const lg_event *events, uint32_t count, lg_entries *entries) {
  size_t timer_count = lg_entries_group_timers(entries);
  for (uint32_t i = 0; timer_count && i < count; i++) {
    if (events[i].kind != LG_EVENT_TIMER_LIST) continue;
    lg_entry *first = first_of_list(entries->items, timer_count, events[i].group);
    if (!first) continue;
    first->list_expiry_ms = events[i].detail;
    first->list_id = i; /* ids are handed out in the order of these events */
  }
}

int lg_replay_entries(const lg_event *events, uint32_t count, int64_t now_ns, lg_entries *entries) {
  *entries = (lg_entries){0};
  uint32_t *placed = calloc(2 * (size_t)count + 1, sizeof *placed);
  if (!placed) return -ENOMEM;
  int64_t pass_ms = LG_NO_PASS;
  int status = follow_jobs(events, count, placed, &pass_ms);
  if (!status) find_firsts(events, count, placed + count);
  if (!status) status = collect(events, count, placed, placed + count, entries);
  free(placed);
  if (!status) {
    key_lists(events, count, entries);
    status = lg_entries_order(entries, now_ns, pass_ms);
  }
  if (status) lg_entries_free(NULL, entries);
  return status;
}
