#include "base/slab.h"

#include "platform/platform.h"

enum { FIRST_BLOCK_ITEMS = 8, MAX_SMALL_BLOCK_BYTES = 1 << 18 };

void *lg_slab_grow(lg_slab *slab, size_t size) {
  size_t count = slab->block_items ? slab->block_items : FIRST_BLOCK_ITEMS;
  bool is_large = count * size > MAX_SMALL_BLOCK_BYTES;
  if (is_large) count = (LG_LARGE_BLOCK_BYTES - sizeof(lg_slab_item)) / size;
  lg_slab_item *block = is_large ? lg_allocate_large_block() : malloc(sizeof *block + count * size);
  if (!block) return NULL;
  block->next = slab->blocks;
  slab->blocks = block;
  slab->block_items = count * 2;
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
