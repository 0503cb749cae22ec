/* Where Node's pending timers are kept. */
#include "host/node/node.h"

enum { FIRST_BUCKET_COUNT = 16 };

static node_timer_list **bucket_of(const node_timer_lists *lists, uint32_t delay_ms) {
  return &lists->buckets[node_hash(delay_ms, lists->bucket_count)];
}

static void add_to_bucket(node_timer_lists *lists, node_timer_list *list) {
  if (list->is_private) return;
  node_timer_list **bucket = bucket_of(lists, list->delay_ms);
  list->next_in_bucket = *bucket;
  *bucket = list;
}

static bool reserve_bucket(node_timer_lists *lists) {
  if (lists->heap.count < lists->bucket_count) return true;
  size_t count = lists->bucket_count ? lists->bucket_count * 2 : FIRST_BUCKET_COUNT;
  void *buckets = calloc(count, sizeof(void *));
  if (!buckets) return false;
  free((void *)lists->buckets);
  lists->buckets = (node_timer_list **)buckets;
  lists->bucket_count = count;
  for (size_t i = 0; i < lists->heap.count; i++) {
    add_to_bucket(lists, (node_timer_list *)lists->heap.nodes[i]);
  }
  return true;
}

static void set_expiry(lg_loop *loop, node_timer_list *list, int64_t expiry_ms) {
  list->node.key = expiry_ms;
  list->node.id = node_of(loop)->timers.next_id++;
  if (!loop->recorder.on) return;
  lg_record(loop, (lg_event){.kind = LG_EVENT_TIMER_LIST,
                             .group = list->delay_ms,
                             .detail = expiry_ms,
                             .reason = list->is_private});
}

node_timer_list *lg_node_find_list(const node_timer_lists *lists, uint32_t delay_ms) {
  if (!lists->heap.count) return NULL;
  node_timer_list *list = *bucket_of(lists, delay_ms);
  while (list && list->delay_ms != delay_ms) list = list->next_in_bucket;
  return list;
}

node_timer_list *lg_node_add_list(lg_loop *loop, uint32_t delay_ms, int64_t expiry_ms,
                                  bool is_private) {
  node_timer_lists *lists = &node_of(loop)->timers;
  if (!reserve_bucket(lists)) return NULL;
  node_timer_list *list = lg_slab_take(&lists->memory, sizeof *list);
  if (!list) return NULL;
  lg_list_init(&list->timers);
  list->delay_ms = delay_ms;
  list->is_private = is_private;
  set_expiry(loop, list, expiry_ms);
  if (lg_heap_insert(&lists->heap, &list->node)) {
    lg_slab_give(&lists->memory, list);
    return NULL;
  }
  add_to_bucket(lists, list);
  return list;
}

void lg_node_postpone_list(lg_loop *loop, node_timer_list *list, int64_t expiry_ms) {
  set_expiry(loop, list, expiry_ms);
  lg_heap_update(&node_of(loop)->timers.heap, &list->node);
}

void lg_node_remove_list(node_state *node, node_timer_list *list) {
  LG_ASSERT(lg_list_empty(&list->timers));
  if (node->list == list) node->list = NULL;
  if (!list->is_private) {
    node_timer_list **place = bucket_of(&node->timers, list->delay_ms);
    while (*place != list) place = &(*place)->next_in_bucket;
    *place = list->next_in_bucket;
  }
  lg_heap_remove(&node->timers.heap, &list->node);
  lg_slab_give(&node->timers.memory, list);
}

void lg_node_destroy_lists(node_timer_lists *lists) {
  for (size_t i = 0; i < lists->heap.count; i++) lg_slab_give(&lists->memory, lists->heap.nodes[i]);
  lg_heap_destroy(&lists->heap);
  lg_slab_destroy(&lists->memory);
  free((void *)lists->buckets);
}
