/* Foresees the order in which entries will run, if nothing more is scheduled and nothing blocks. */
#include "core/job.h"
#include "record/entries.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef int (*comparison)(const void *, const void *);

static void sort(lg_entries *entries, comparison compare) {
  for (size_t i = 1; i < entries->count; i++) {
    if (compare(&entries->items[i - 1], &entries->items[i]) <= 0) continue;
    qsort(entries->items, entries->count, sizeof(lg_entry), compare);
    return;
  }
}

static int compare_by_list(const void *left, const void *right) {
  const lg_entry *a = left;
  const lg_entry *b = right;
  int order = COMPARE(a->queue != LG_QUEUE_TIMER, b->queue != LG_QUEUE_TIMER);
  if (!order && a->queue == LG_QUEUE_TIMER) order = COMPARE(a->group, b->group);
  return order ? order : COMPARE(a->position, b->position);
}

size_t lg_entries_group_timers(lg_entries *entries) {
  sort(entries, compare_by_list);
  size_t count = 0;
  while (count < entries->count && entries->items[count].queue == LG_QUEUE_TIMER) count++;
  return count;
}

typedef struct list_cursor {
  lg_heap_node node;
  lg_entry *next, *end;
} list_cursor;

/* Walks the lists as the timer passes will, and numbers the timers as it meets them. */
static void walk_passes(lg_heap *heap, int64_t now_ms, int64_t pass_ms, uint64_t next_id) {
  uint64_t rank = 0;
  for (list_cursor *list; (list = (list_cursor *)lg_heap_first(heap));) {
    if (list->node.key > pass_ms) pass_ms = list->node.key > now_ms ? list->node.key : now_ms;
    for (; list->next < list->end && list->next->due_ns / LG_NS_PER_MS <= pass_ms; list->next++) {
      list->next->position = rank++;
    }
    if (list->next == list->end) {
      lg_heap_remove(heap, &list->node);
    } else {
      list->node.key = list->next->due_ns / LG_NS_PER_MS;
      list->node.id = next_id++;
      lg_heap_update(heap, &list->node);
    }
  }
}

static int rank_timers(lg_entry *timers, size_t count, int64_t now_ms, int64_t pass_ms) {
  list_cursor *lists = calloc(count, sizeof *lists);
  lg_heap heap = {0};
  uint64_t next_id = 0;
  int status = lists ? 0 : -ENOMEM;
  for (lg_entry *first = timers; !status && first < timers + count;) {
    list_cursor *list = &lists[heap.count];
    *list = (list_cursor){{first->list_expiry_ms, first->list_id, 0}, first, first};
    while (list->end < timers + count && list->end->group == first->group) list->end++;
    if (next_id <= first->list_id) next_id = first->list_id + 1;
    status = lg_heap_insert(&heap, &list->node);
    first = list->end;
  }
  if (!status) walk_passes(&heap, now_ms, pass_ms, next_id);
  lg_heap_destroy(&heap);
  free(lists);
  return status;
}

static int compare_by_turn(const void *left, const void *right) {
  const lg_entry *a = left;
  const lg_entry *b = right;
  int order = COMPARE(a->queue, b->queue);
  if (order) return order;
  if (a->queue == LG_QUEUE_WAITING) {
    order = COMPARE(a->latest_ns, b->latest_ns);
  } else if (a->queue != LG_QUEUE_TIMER) {
    order = COMPARE(a->group, b->group);
  }
  /* A browser's overdue timer has yet to join its queue. */
  if (!order && a->queue == LG_QUEUE_TASK) order = COMPARE(a->latest_ns, b->latest_ns);
  if (!order) order = COMPARE(a->list_id, b->list_id);
  if (order) return order;
  return a->queue == LG_QUEUE_CLOSE ? COMPARE(b->position, a->position)
                                    : COMPARE(a->position, b->position);
}

int lg_entries_order(lg_entries *entries, int64_t now_ns, int64_t pass_ms) {
  size_t timer_count = lg_entries_group_timers(entries);
  if (timer_count && rank_timers(entries->items, timer_count, now_ns / LG_NS_PER_MS, pass_ms)) {
    return -ENOMEM;
  }
  for (size_t i = 0; i < entries->count; i++) {
    lg_entry *entry = &entries->items[i];
    entry->latest_ns = entry->due_ns;
    if (entry->queue == LG_QUEUE_TASK) {
      bool has_leeway = (entry->group & LG_RANK_LEEWAY) && entry->due_ns < LG_MAX_TIME_NS;
      if (has_leeway) entry->latest_ns += LG_LEEWAY_NS;
      entry->group >>= LG_RANK_LEVEL_SHIFT;
    } else {
      entry->list_id = 0;
    }
    if (entry->due_ns > now_ns) entry->queue = LG_QUEUE_WAITING;
  }
  sort(entries, compare_by_turn);
  return 0;
}
