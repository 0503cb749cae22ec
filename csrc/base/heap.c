#include "base/heap.h"

#include <errno.h>

#include "base/array.h"
#include "base/invariant.h"

static bool precedes(const lg_heap_node *a, const lg_heap_node *b) {
  return a->key != b->key ? a->key < b->key : a->id < b->id;
}

static void place(lg_heap *heap, lg_heap_node *node, size_t index) {
  heap->nodes[index] = node;
  node->index = index;
}

void lg_heap_update(lg_heap *heap, lg_heap_node *node) {
  lg_heap_node **nodes = heap->nodes;
  size_t index = node->index;
  while (index > 0 && precedes(node, nodes[(index - 1) / 2])) {
    place(heap, nodes[(index - 1) / 2], index);
    index = (index - 1) / 2;
  }
  for (size_t child = 2 * index + 1; child < heap->count; child = 2 * index + 1) {
    if (child + 1 < heap->count && precedes(nodes[child + 1], nodes[child])) child++;
    if (!precedes(nodes[child], node)) break;
    place(heap, nodes[child], index);
    index = child;
  }
  place(heap, node, index);
}

int lg_heap_insert(lg_heap *heap, lg_heap_node *node) {
  void *nodes = lg_array_reserve((void *)heap->nodes, heap->count, &heap->capacity, sizeof(void *));
  if (!nodes) return -ENOMEM;
  heap->nodes = (lg_heap_node **)nodes;
  node->index = heap->count++;
  lg_heap_update(heap, node);
  return 0;
}

void lg_heap_remove(lg_heap *heap, lg_heap_node *node) {
  LG_ASSERT(node->index < heap->count && heap->nodes[node->index] == node);
  lg_heap_node *last = heap->nodes[--heap->count];
  if (last == node) return;
  last->index = node->index;
  lg_heap_update(heap, last);
}

void lg_heap_destroy(lg_heap *heap) {
  free((void *)heap->nodes);
  *heap = (lg_heap){0};
}
