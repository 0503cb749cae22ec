/* Wine 8 lacks this library. Packages that the tests use, such as cryptography, load it for its
 * one function. loopglass and its own dependencies don't. */
#include <stddef.h>

unsigned char SystemFunction036(void *bytes, unsigned long size); /* RtlGenRandom */

int ProcessPrng(void *bytes, size_t size) { return SystemFunction036(bytes, (unsigned long)size); }
