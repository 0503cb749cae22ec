/* The order in which Node's pending jobs will run, if nothing more is scheduled and nothing
 * blocks. A live loop and a replay each say where the timer lists stand, and share the rest. */
#include "host/node/node.h"
#include "record/entries.h"

/* A timer's delay names its list, and a close callback's round names its close phase. */
uint32_t lg_node_group_of(lg_loop *loop, const lg_job *job) {
  if (job->queue == LG_QUEUE_TIMER) return job->delay_ms;
  return job->queue == LG_QUEUE_CLOSE ? node_of(loop)->close_round : 0;
}

int64_t lg_node_due_ns_of(const lg_job *job) {
  return job->queue == LG_QUEUE_TIMER ? node_due_ms(job) * LG_NS_PER_MS : LG_READY;
}

typedef struct list_cursor {
  lg_heap_node node;
  lg_entry *next, *end;
} list_cursor;

/* Walks the lists as run_pass in timers.c will, and numbers the timers as it meets them. */
static void walk_passes(lg_heap *heap, int64_t now_ns, int64_t pass_ms, uint64_t next_id) {
  uint64_t position = 0;
  for (list_cursor *list; (list = (list_cursor *)lg_heap_first(heap));) {
    if (list->node.key > pass_ms) pass_ms = later(list->node.key, now_ns / LG_NS_PER_MS);
    for (; list->next < list->end && list->next->due_ns / LG_NS_PER_MS <= pass_ms; list->next++) {
      lg_entry *timer = list->next;
      timer->rank =
          (lg_rank){.time = timer->due_ns > now_ns ? timer->due_ns : 0, .place = position++};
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

/* On entry, each timer's rank is {its delay, its list's expiry, its list's id, its own age}. */
static int rank(lg_entries *entries, int64_t now_ns, int64_t pass_ms) {
  lg_entries_sort(entries);
  lg_entry *end = entries->items + entries->count;
  list_cursor *lists = NULL;
  lg_heap heap = {0};
  uint64_t next_id = 0;
  int status = 0;
  for (lg_entry *entry = entries->items; !status && entry < end; entry++) {
    if (entry->queue == LG_QUEUE_CLOSE) entry->rank.place = ~entry->rank.place; /* newest first */
    if (entry->queue != LG_QUEUE_TIMER) continue;
    if (!lists && !(lists = calloc(entries->count, sizeof *lists))) return -ENOMEM;
    if (heap.count && entry->rank.group == entry[-1].rank.group &&
        entry->rank.list == entry[-1].rank.list) {
      lists[heap.count - 1].end++;
      continue;
    }
    lists[heap.count] = (list_cursor){{entry->rank.time, entry->rank.list, 0}, entry, entry + 1};
    if (next_id <= entry->rank.list) next_id = entry->rank.list + 1;
    status = lg_heap_insert(&heap, &lists[heap.count].node);
  }
  if (!status) walk_passes(&heap, now_ns, pass_ms, next_id);
  lg_heap_destroy(&heap);
  free(lists);
  return status;
}

int lg_node_snapshot(lg_loop *loop, lg_entries *entries, int64_t now_ns) {
  const node_state *node = node_of(loop);
  for (node_list list = 0; list < NODE_QUEUE_COUNT; list++) {
    size_t first = entries->count;
    if (lg_entries_add_list(loop, entries, &node->lists[list])) return -ENOMEM;
    while (list == NODE_CLOSING && first < entries->count) entries->items[first++].rank.group = 0;
  }
  for (size_t i = 0; i < node->timers.heap.count; i++) {
    const node_timer_list *list = node_timer_list_at(node, i);
    size_t first = entries->count;
    if (lg_entries_add_list(loop, entries, &list->timers)) return -ENOMEM;
    for (; first < entries->count; first++) {
      entries->items[first].rank.time = list->node.key;
      entries->items[first].rank.list = list->node.id;
    }
  }
  return rank(entries, now_ns, node->pass_ms);
}

/* Such a list is for the one timer that the next event schedules. */
static bool is_private_list(const lg_event *event) {
  return event->kind == LG_EVENT_TIMER_LIST && event->reason;
}

static size_t slot_for(uint32_t delay_ms, const lg_event *events, const uint32_t *latest,
                       size_t size) {
  size_t slot = node_hash(delay_ms, size);
  while (latest[slot] && events[latest[slot] - 1].group != delay_ms) slot = (slot + 1) % size;
  return slot;
}

/* The notes are indices of events, plus one:
 *   a timer's SCHEDULED   the TIMER_LIST that last gave its list an expiry
 *   a TIMER_LIST          the next one for the same delay
 *   a BEGIN               the latest TIMER_PASS */
int lg_node_annotate(const lg_event *events, uint32_t count, lg_event_index *index) {
  size_t size = 1;
  for (uint32_t i = 0; i < count; i++) size += events[i].kind == LG_EVENT_TIMER_LIST ? 2 : 0;
  uint32_t *latest = calloc(size, sizeof *latest); /* a hash table of TIMER_LIST events by delay */
  if (!latest) return -ENOMEM;
  for (uint32_t i = 0, pass = 0; i < count; i++) {
    const lg_event *event = &events[i];
    if (event->kind == LG_EVENT_TIMER_PASS) pass = i + 1;
    if (event->kind == LG_EVENT_BEGIN) index[i].note = pass;
    bool is_timer = event->kind == LG_EVENT_SCHEDULED && event->queue == LG_QUEUE_TIMER;
    if (!is_timer && event->kind != LG_EVENT_TIMER_LIST) continue;
    if (is_timer && i && is_private_list(event - 1)) index[i].note = i;
    if (index[i].note || is_private_list(event)) continue;
    size_t slot = slot_for(event->group, events, latest, size);
    if (is_timer) {
      index[i].note = latest[slot];
    } else {
      if (latest[slot]) index[latest[slot] - 1].note = i + 1;
      latest[slot] = i + 1;
    }
  }
  free(latest);
  return 0;
}

static int64_t pass_ms_at(const lg_replay *replay, uint32_t count) {
  while (count && replay->events[count - 1].kind != LG_EVENT_TIMER_PASS) {
    count = replay->events[count - 1].kind == LG_EVENT_BEGIN ? replay->index[count - 1].note
                                                             : count - 1;
  }
  return count ? replay->events[count - 1].detail : NODE_NO_PASS;
}

static void recall_list(const lg_replay *replay, uint32_t count, lg_entry *timer) {
  uint32_t list = replay->index[timer->id].note;
  for (uint32_t next; list && (next = replay->index[list - 1].note) && next <= count;) list = next;
  timer->rank.time = list ? replay->events[list - 1].detail : 0;
  timer->rank.list = list; /* lists got their ids in the order of these events */
}

int lg_node_recall(const lg_replay *replay, uint32_t count, lg_entries *entries, int64_t now_ns) {
  lg_entry *items = entries->items;
  for (size_t i = 0; i < entries->count; i++) {
    if (items[i].queue == LG_QUEUE_TIMER) items[i].rank.time = 0;
  }
  lg_entries_sort(entries);
  /* Backwards, since a list's newest timer is the nearest to its latest expiry. */
  for (size_t i = entries->count, newest = SIZE_MAX; i--;) {
    if (items[i].queue != LG_QUEUE_TIMER) continue;
    if (items[i].id && is_private_list(&replay->events[items[i].id - 1])) {
      recall_list(replay, count, &items[i]);
      continue;
    }
    if (newest == SIZE_MAX || items[newest].rank.group != items[i].rank.group) {
      recall_list(replay, count, &items[newest = i]);
    }
    items[i].rank.time = items[newest].rank.time;
    items[i].rank.list = items[newest].rank.list;
  }
  return rank(entries, now_ns, pass_ms_at(replay, count));
}
