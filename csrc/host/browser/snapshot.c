/* The order in which a page's pending jobs will run: by level, then by when they join the queue. */
#include "host/browser/browser.h"
#include "record/entries.h"

/* Above its level, a ready task's group has its place within that level, where the rules make that
 * differ from the order of arrival: its source's rank, and then its task_number. */
enum { PLACE_SHIFT = 4, NUMBER_BITS = 26 };

static uint32_t place_of(const lg_loop *loop, const lg_job *job) {
  bool is_ready = !(job->host_state & HAS_LIST);
  uint32_t place = loop->rules.timer_batch_ms ? (is_ready ? job->task_number : UINT32_MAX) : 0;
  place &= (UINT32_C(1) << NUMBER_BITS) - 1;
  if (!browser_of(loop)->ranks_sources) return place;
  int source = browser_source_of(job);
  uint32_t rank = source < LG_TASK_SOURCES ? loop->rules.source_ranks[source] : 0;
  return place | (LG_TASK_SOURCES - rank) << NUMBER_BITS;
}

uint32_t lg_browser_group_of(lg_loop *loop, const lg_job *job) {
  if (job->queue == LG_QUEUE_TASK) {
    uint32_t place = browser_level_of(job) == LEVEL_VISIBLE ? place_of(loop, job) : 0;
    return (job->host_state & GROUP_BITS) | place << PLACE_SHIFT;
  }
  /* The listeners of an error go before the remaining listeners of a rejection. */
  return job->queue == LG_QUEUE_EVENT && job->promise;
}

uint32_t lg_task_level(uint32_t group) { return (group & GROUP_BITS) >> LEVEL_SHIFT; }

/* `list` orders the tasks that are due together. */
static void rank(lg_entry *task, uint64_t list) {
  bool has_leeway = (task->rank.group & HAS_LEEWAY) && task->due_ns < LG_MAX_TIME_NS;
  task->priority = browser_priority((browser_level)lg_task_level(task->rank.group));
  uint32_t place = task->rank.group >> PLACE_SHIFT;
  task->rank.group = lg_task_level(task->rank.group) << (32 - PLACE_SHIFT) | place;
  task->rank.time = task->due_ns + (has_leeway ? LEEWAY_NS : 0);
  task->rank.list = list;
}

int lg_browser_snapshot(lg_loop *loop, lg_entries *entries, int64_t now_ns) {
  (void)now_ns;
  const lg_link *jobs = NULL;
  for (size_t i = 0; (jobs = loop->host->list_at(loop, i)); i++) {
    if (i == LIST_REPEATING) continue;
    const browser_timer_list *list =
        i < LIST_COUNT ? NULL : browser_timer_list_at(loop, i - LIST_COUNT);
    size_t first = entries->count;
    if (lg_entries_add_list(loop, entries, jobs)) return -ENOMEM;
    for (lg_entry *entry = entries->items + first; first++ < entries->count; entry++) {
      if (list) entry->due_ns = list->due_ns;
      if (entry->queue == LG_QUEUE_TASK) rank(entry, list ? list->node.id : 0);
    }
  }
  return 0;
}

/* A delayed task's note is the event that gave it its place in ties, plus one. An interval keeps
 * its place, or gets one at the start of its last round with no delay. One that drifts gets
 * a new one at the start of each round. */
int lg_browser_annotate(const lg_event *events, uint32_t count, lg_event_index *index) {
  for (uint32_t i = 0, running = 0, begun = 0; i < count; i++) {
    const lg_event *event = &events[i];
    if (event->kind == LG_EVENT_BEGIN && event->queue == LG_QUEUE_TASK) begun = i + 1;
    if (event->kind == LG_EVENT_BEGIN)
      running = index[event->id].note ? index[event->id].note : i + 1;
    if (event->kind == LG_EVENT_SCHEDULED && event->queue == LG_QUEUE_TASK &&
        event->detail != LG_READY) {
      index[i].note = event->reason ? running : i + 1;
      if (event->reason == NEXT_ROUND_DRIFTING) index[i].note = begun;
    }
  }
  return 0;
}

int lg_browser_recall(const lg_replay *replay, uint32_t count, lg_entries *entries,
                      int64_t now_ns) {
  (void)count, (void)now_ns;
  for (lg_entry *entry = entries->items; entry < entries->items + entries->count; entry++) {
    if (entry->queue != LG_QUEUE_TASK) continue;
    rank(entry, entry->due_ns == LG_READY ? 0 : replay->index[entry->id].note);
  }
  return 0;
}
