/* LG_ASSERT states what must always hold. It is checked in a build with -DLG_CHECKED, as the
 * tests and the fuzzer are, and costs nothing in any other. */
#ifndef LG_INVARIANT_H
#define LG_INVARIANT_H

#ifdef LG_CHECKED
#undef NDEBUG
#include <assert.h>
#define LG_ASSERT(condition) assert(condition)
#else
#define LG_ASSERT(condition) ((void)(0 && (condition)))
#endif

#endif
