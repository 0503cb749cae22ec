/* Pending timers: one first-in, first-out list for each delay, and a heap of those lists. */
#ifndef LG_TIMER_LISTS_H
#define LG_TIMER_LISTS_H

#include "base/heap.h"
#include "base/slab.h"

typedef struct lg_timer_list {
  lg_heap_node node; /* its key is the list's expiry in ms */
  lg_link timers;
  struct lg_timer_list *next_in_bucket;
  union {
    uint32_t delay_ms; /* Node */
    int64_t due_ns;    /* browser, whose keys are in ns too */
  };
} lg_timer_list;

typedef struct lg_timer_lists {
  lg_heap heap;
  lg_heap inputs; /* the browser's user */
  lg_timer_list **buckets;
  size_t bucket_count;
  lg_slab memory;
  uint64_t next_id;
  int64_t pass_ms; /* the clock reading of the pass that is under way, or LG_NO_PASS */
} lg_timer_lists;

#define LG_NO_PASS (-1)

/* Timers count whole milliseconds from a whole-millisecond start. */
static inline int64_t lg_timer_due_ms(const lg_timer *timer) {
  return timer->start_ns / LG_NS_PER_MS + timer->delay_ms;
}

static inline lg_timer_list *lg_timer_lists_first(const lg_timer_lists *lists) {
  return (lg_timer_list *)lg_heap_first(&lists->heap);
}

static inline size_t lg_timer_lists_count(const lg_timer_lists *lists) {
  return lists->heap.count + lists->inputs.count;
}

static inline lg_timer_list *lg_timer_lists_at(const lg_timer_lists *lists, size_t index) {
  size_t timers = lists->heap.count;
  return (lg_timer_list *)(index < timers ? lists->heap.nodes[index]
                                          : lists->inputs.nodes[index - timers]);
}

lg_timer_list *lg_timer_list_find(const lg_timer_lists *lists, uint32_t delay_ms);
lg_timer_list *lg_timer_list_add(lg_loop *loop, uint32_t delay_ms, int64_t expiry_ms);
/* Also gives the list a new id, so that it loses ties. */
void lg_timer_list_postpone(lg_loop *loop, lg_timer_list *list, int64_t expiry_ms);
void lg_timer_list_remove(lg_timer_lists *lists, lg_timer_list *list);
void lg_timer_lists_set_pass(lg_loop *loop, int64_t pass_ms);
void lg_timer_lists_destroy(lg_timer_lists *lists);

#endif
