#include "base/slab.h"

enum { FIRST_BLOCK_ITEMS = 8, MAX_BLOCK_ITEMS = 1024 };

void *lg_slab_grow(lg_slab *slab, size_t size) {
  size_t count = slab->block_items ? slab->block_items : FIRST_BLOCK_ITEMS;
  lg_slab_item *block = malloc(sizeof *block + count * size);
  if (!block) return NULL;
  block->next = slab->blocks;
  slab->blocks = block;
  slab->block_items = count < MAX_BLOCK_ITEMS ? count * 2 : count;
  char *first = (char *)(block + 1);
  slab->fresh = first + size;
  slab->fresh_end = first + count * size;
  return first;
}

void lg_slab_destroy(lg_slab *slab) {
  while (slab->blocks) {
    lg_slab_item *block = slab->blocks;
    slab->blocks = block->next;
    free(block);
  }
}
