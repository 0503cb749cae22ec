/* timers COUNT prints CPU ns per timer: fired on loopglass and libuv, then cleared on each. */
#include <loopglass.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <uv.h>

enum { DELAYS = 10, ROUNDS = 3, MAX_COUNT = 100000000 };

static long count, fired;

static lg_result on_timeout(lg_loop *loop, const lg_callback *self, lg_result input) {
  fired++;
  return LG_OK(NULL);
}

static void on_uv_timeout(uv_timer_t *timer) { fired++; }

static void use_loopglass(void *memory, bool clear) {
  lg_timer *timers = memory;
  lg_loop *loop = NULL;
  if (lg_loop_new(&loop, NULL)) abort();
  for (long i = 0; i < count; i++) {
    lg_timer_init(&timers[i], NULL);
    lg_set_timeout(loop, &timers[i], (double)(1 + i % DELAYS), (lg_callback){.fn = on_timeout});
  }
  for (long i = 0; clear && i < count; i++) lg_timer_clear(loop, &timers[i]);
  lg_loop_run(loop, NULL);
  lg_loop_free(loop);
}

/* Leaves out uv_close, which would only add to libuv's time. */
static void use_libuv(void *memory, bool clear) {
  uv_timer_t *timers = memory;
  uv_loop_t loop;
  if (uv_loop_init(&loop)) abort();
  for (long i = 0; i < count; i++) {
    uv_timer_init(&loop, &timers[i]);
    uv_timer_start(&timers[i], on_uv_timeout, (uint64_t)(1 + i % DELAYS), 0);
  }
  for (long i = 0; clear && i < count; i++) uv_timer_stop(&timers[i]);
  uv_run(&loop, UV_RUN_DEFAULT);
}

static void report(void (*work)(void *, bool), void *memory, bool clear) {
  clock_t best = 0;
  for (int round = 0; round < ROUNDS; round++) {
    fired = 0;
    clock_t started = clock();
    work(memory, clear);
    clock_t took = clock() - started;
    if (fired != (clear ? 0 : count)) abort();
    if (!round || took < best) best = took;
  }
  printf("%f\n", (double)best * 1e9 / CLOCKS_PER_SEC / (double)count);
}

int main(int argc, char **argv) {
  count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  void *memory = count > 0 && count <= MAX_COUNT
                     ? calloc((size_t)count, sizeof(uv_timer_t) + sizeof(lg_timer))
                     : NULL;
  if (!memory) return 1;
  for (int clear = 0; clear < 2; clear++) {
    report(use_loopglass, memory, clear);
    report(use_libuv, memory, clear);
  }
  free(memory);
  return 0;
}
