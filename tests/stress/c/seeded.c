/* Runs programs without libFuzzer: `seeded FIRST_SEED PLAIN_COUNT SWEPT_COUNT`. A swept program
 * runs again for each of its allocations, failing that one alone and then with all after it. */
#include <stdio.h>
#include <stdlib.h>

#include "world.h"

enum { MAX_BYTES = 200 };

static unsigned long seed;
static unsigned nth;

static void print_situation(void) { (void)fprintf(stderr, "seed %lu, allocation %u\n", seed, nth); }

static size_t make_program(uint8_t *bytes) {
  unsigned short state[3] = {(unsigned short)(seed >> 16), (unsigned short)seed, 1};
  nrand48(state);
  size_t size = (size_t)nrand48(state) % MAX_BYTES;
  for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)(nrand48(state) >> 16);
  return size;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): with these, any failure prints its stack and seed */
const char *__asan_default_options(void) { return "handle_abort=1"; }
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)(void));
/* NOLINTEND(bugprone-reserved-identifier) */

int main(int count, char **arguments) {
  EXPECT(count == 4);
  if (__sanitizer_set_death_callback) __sanitizer_set_death_callback(print_situation);
  unsigned long first = strtoul(arguments[1], NULL, 10);
  unsigned long plain = strtoul(arguments[2], NULL, 10);
  unsigned long swept = strtoul(arguments[3], NULL, 10);
  unsigned long failed = 0;
  for (seed = first; seed < first + plain + swept; seed++) {
    uint8_t bytes[MAX_BYTES];
    size_t size = make_program(bytes);
    run_program(bytes, size, nth = 0, false);
    for (nth = 1; seed >= first + plain; nth++, failed++) {
      run_program(bytes, size, nth, false);
      if (!faults_struck()) break;
      run_program(bytes, size, nth, true);
    }
  }
  printf("%lu programs, %lu allocations failed in turn\n", plain + swept, failed);
  return 0;
}
