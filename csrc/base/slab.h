/* Memory for many items of one size. It is reused, and goes back to the system only at the end. */
#ifndef LG_SLAB_H
#define LG_SLAB_H

#include <stdlib.h>

/* Sanitizers and allocation-failure tests need to see each item on its own. */
#if defined(__SANITIZE_ADDRESS__)
#define LG_PLAIN_MALLOC
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define LG_PLAIN_MALLOC
#endif
#endif

typedef struct lg_slab_item {
  struct lg_slab_item *next;
} lg_slab_item;

typedef struct lg_slab {
  lg_slab_item *unused, *blocks;
  char *fresh, *fresh_end;
  size_t block_items;
} lg_slab;

/* The Python binding keeps its timers in a slab, so the library exports these. */
#pragma GCC visibility push(default)
void *lg_slab_grow(lg_slab *slab, size_t size);
void lg_slab_destroy(lg_slab *slab);
#pragma GCC visibility pop

static inline void *lg_slab_take(lg_slab *slab, size_t size) {
#ifdef LG_PLAIN_MALLOC
  (void)slab;
  return malloc(size);
#else
  lg_slab_item *item = slab->unused;
  if (item) {
    slab->unused = item->next;
    return item;
  }
  if (slab->fresh == slab->fresh_end) return lg_slab_grow(slab, size);
  slab->fresh += size;
  return slab->fresh - size;
#endif
}

static inline void lg_slab_give(lg_slab *slab, void *memory) {
#ifdef LG_PLAIN_MALLOC
  (void)slab;
  free(memory);
#else
  lg_slab_item *item = memory;
  item->next = slab->unused;
  slab->unused = item;
#endif
}

#endif
