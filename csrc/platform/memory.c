/* Large blocks of memory. */
#include <stdlib.h>

#include "platform/platform.h"

#ifdef LG_LINUX
#include <sys/mman.h>

/* As one huge page it costs one fault. The 512 of small pages took a third of a burst's time. */
void *lg_allocate_large_block(void) {
  void *block = aligned_alloc(LG_LARGE_BLOCK_BYTES, LG_LARGE_BLOCK_BYTES);
  if (block) madvise(block, LG_LARGE_BLOCK_BYTES, MADV_HUGEPAGE); /* only advice */
  return block;
}
#else
void *lg_allocate_large_block(void) { return malloc(LG_LARGE_BLOCK_BYTES); }
#endif
