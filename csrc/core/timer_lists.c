#include "core/loop.h"

enum { FIRST_BUCKET_COUNT = 16 };

static lg_timer_list **bucket_of(const lg_timer_lists *lists, uint32_t delay_ms) {
  /* Only the top bits of this product spread delays that are evenly spaced. */
  uint64_t hash = (delay_ms * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
  return &lists->buckets[(hash * lists->bucket_count) >> 32];
}

static void add_to_bucket(lg_timer_lists *lists, lg_timer_list *list) {
  lg_timer_list **bucket = bucket_of(lists, list->delay_ms);
  list->next_in_bucket = *bucket;
  *bucket = list;
}

static bool reserve_bucket(lg_timer_lists *lists) {
  if (lists->heap.count < lists->bucket_count) return true;
  size_t count = lists->bucket_count ? lists->bucket_count * 2 : FIRST_BUCKET_COUNT;
  void *buckets = calloc(count, sizeof(void *));
  if (!buckets) return false;
  free((void *)lists->buckets);
  lists->buckets = (lg_timer_list **)buckets;
  lists->bucket_count = count;
  for (size_t i = 0; i < lists->heap.count; i++) {
    add_to_bucket(lists, (lg_timer_list *)lists->heap.nodes[i]);
  }
  return true;
}

static void set_expiry(lg_loop *loop, lg_timer_list *list, int64_t expiry_ms) {
  list->node.key = expiry_ms;
  list->node.id = loop->timers.next_id++;
  if (!loop->recorder.on) return;
  lg_record(loop,
            (lg_event){.kind = LG_EVENT_TIMER_LIST, .group = list->delay_ms, .detail = expiry_ms});
}

lg_timer_list *lg_timer_list_find(const lg_timer_lists *lists, uint32_t delay_ms) {
  if (!lists->heap.count) return NULL;
  lg_timer_list *list = *bucket_of(lists, delay_ms);
  while (list && list->delay_ms != delay_ms) list = list->next_in_bucket;
  return list;
}

lg_timer_list *lg_timer_list_add(lg_loop *loop, uint32_t delay_ms, int64_t expiry_ms) {
  lg_timer_lists *lists = &loop->timers;
  if (!reserve_bucket(lists)) return NULL;
  lg_timer_list *list = lg_slab_take(&lists->memory, sizeof *list);
  if (!list) return NULL;
  lg_list_init(&list->timers);
  list->delay_ms = delay_ms;
  set_expiry(loop, list, expiry_ms);
  if (lg_heap_insert(&lists->heap, &list->node)) {
    lg_slab_give(&lists->memory, list);
    return NULL;
  }
  add_to_bucket(lists, list);
  return list;
}

void lg_timer_list_postpone(lg_loop *loop, lg_timer_list *list, int64_t expiry_ms) {
  set_expiry(loop, list, expiry_ms);
  lg_heap_update(&loop->timers.heap, &list->node);
}

void lg_timer_list_remove(lg_timer_lists *lists, lg_timer_list *list) {
  lg_timer_list **place = bucket_of(lists, list->delay_ms);
  while (*place != list) place = &(*place)->next_in_bucket;
  *place = list->next_in_bucket;
  lg_heap_remove(&lists->heap, &list->node);
  lg_slab_give(&lists->memory, list);
}

void lg_timer_lists_set_pass(lg_loop *loop, int64_t pass_ms) {
  loop->timers.pass_ms = pass_ms;
  lg_record(loop, (lg_event){.kind = LG_EVENT_TIMER_PASS, .detail = pass_ms});
}

void lg_timer_lists_destroy(lg_timer_lists *lists) {
  for (size_t i = 0; i < lg_timer_lists_count(lists); i++) {
    lg_slab_give(&lists->memory, lg_timer_lists_at(lists, i));
  }
  lg_heap_destroy(&lists->inputs);
  lg_heap_destroy(&lists->heap);
  lg_slab_destroy(&lists->memory);
  free((void *)lists->buckets);
}
