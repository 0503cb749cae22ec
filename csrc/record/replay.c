/* Rebuilds the queues from a recording, which may come from a file and so is not trusted.
 *
 * A SCHEDULED, READY or REGROUPED event places a job in a queue, and stands until the job's next
 * event. So the queues at any moment are the events that still stand then. The index lets a walk
 * backwards skip those that don't, which makes a snapshot cost about as much as it holds. */
#include "record/entries.h"

static bool places(const lg_event *event) {
  return event->kind == LG_EVENT_SCHEDULED || event->kind == LG_EVENT_READY ||
         event->kind == LG_EVENT_REGROUPED;
}

/* Sets each `until`. Meanwhile a SCHEDULED's `outlasted_by` is the job's latest event, plus one. */
static int follow_jobs(const lg_event *events, uint32_t count, lg_event_index *index) {
  for (uint32_t i = 0; i < count; i++) {
    const lg_event *event = &events[i];
    if (event->queue > LG_QUEUE_READY) return -EINVAL;
    index[i] = (lg_event_index){.until = places(event) ? count : 0};
    if (event->kind == LG_EVENT_SCHEDULED) index[i].outlasted_by = i + 1;
    bool is_about_a_job = event->kind >= LG_EVENT_READY && event->kind <= LG_EVENT_BEGIN;
    if (!is_about_a_job && event->kind != LG_EVENT_REGROUPED) continue;
    if (event->id >= i || !index[event->id].outlasted_by) return -EINVAL;
    index[index[event->id].outlasted_by - 1].until = i;
    index[event->id].outlasted_by = places(event) ? i + 1 : 0;
  }
  return 0;
}

int lg_replay_prepare(const lg_replay *replay) {
  lg_event_index *index = replay->index;
  int status = follow_jobs(replay->events, replay->count, index);
  for (uint32_t i = 0, latest = 0; !status && i < replay->count; i++) {
    uint32_t before = latest;
    while (before && index[i].until && index[before - 1].until <= index[i].until) {
      before = index[before - 1].outlasted_by;
    }
    index[i].outlasted_by = before;
    if (index[i].until) latest = i + 1;
  }
  if (status || !replay->host->annotate) return status;
  return replay->host->annotate(replay->events, replay->count, index);
}

static lg_entry entry_for(const lg_event *events, uint32_t at) {
  const lg_event *event = &events[at];
  uint32_t id = event->kind == LG_EVENT_SCHEDULED ? at : event->id;
  int64_t due_ns = events[id].detail;
  if (event->kind == LG_EVENT_READY)
    due_ns = event->queue == LG_QUEUE_WAITING ? LG_NEVER : LG_READY;
  return (lg_entry){.queue = (lg_queue)event->queue,
                    .role = (lg_role)events[id].code,
                    .id = id,
                    .due_ns = due_ns,
                    .rank = {.group = event->group, .time = due_ns, .place = at}};
}

static int collect(const lg_replay *replay, uint32_t count, lg_entries *entries) {
  for (uint32_t after = count; after;) {
    const lg_event_index *index = &replay->index[after - 1];
    if (index->until < count) {
      after = index->outlasted_by;
      continue;
    }
    if (lg_entries_reserve(entries)) return -ENOMEM;
    entries->items[entries->count++] = entry_for(replay->events, --after);
  }
  /* Oldest first, they are most often in order already. */
  for (size_t i = 0; i < entries->count / 2; i++) {
    lg_entry newer = entries->items[i];
    entries->items[i] = entries->items[entries->count - 1 - i];
    entries->items[entries->count - 1 - i] = newer;
  }
  return 0;
}

int lg_replay_queues(const lg_replay *replay, uint32_t count, int64_t now_ns, lg_entries *entries) {
  *entries = (lg_entries){0};
  int status = count <= replay->count ? lg_entries_reserve(entries) : -EINVAL;
  if (!status) status = collect(replay, count, entries);
  if (!status) status = replay->host->recall(replay, count, entries, now_ns);
  if (!status) lg_entries_finish(entries, now_ns);
  if (status) lg_entries_free(NULL, entries);
  return status;
}
