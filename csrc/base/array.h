/* Growth for the core's arrays. */
#ifndef LG_ARRAY_H
#define LG_ARRAY_H

#include <stdlib.h>

enum { LG_FIRST_CAPACITY = 16 };

/* Returns `items` with room for one more than `count`, or NULL with `items` untouched. */
static inline void *lg_array_reserve(void *items, size_t count, size_t *capacity, size_t size) {
  if (count < *capacity) return items;
  size_t larger = *capacity ? *capacity * 2 : LG_FIRST_CAPACITY;
  if (larger <= count) larger = count + 1;
  void *grown = realloc(items, larger * size);
  if (grown) *capacity = larger;
  return grown;
}

#endif
