/* A binary min-heap of caller-owned nodes, ordered by (key, id). */
#ifndef LG_HEAP_H
#define LG_HEAP_H

#include "loopglass.h"

typedef struct lg_heap_node {
  int64_t key;
  uint64_t id;
  size_t index;
} lg_heap_node;

typedef struct lg_heap {
  lg_heap_node **nodes;
  size_t count, capacity;
} lg_heap;

static inline lg_heap_node *lg_heap_first(const lg_heap *heap) {
  return heap->count ? heap->nodes[0] : NULL;
}

int lg_heap_insert(lg_heap *heap, lg_heap_node *node);
void lg_heap_remove(lg_heap *heap, lg_heap_node *node);
/* Call after changing a node's key or id. */
void lg_heap_update(lg_heap *heap, lg_heap_node *node);
void lg_heap_destroy(lg_heap *heap);

#endif
