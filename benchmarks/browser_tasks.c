/* browser_tasks COUNT prints CPU ns per callback, for each kind of work on each host: first the
 * browser's, then Node's nearest. */
#include <loopglass.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 5, MAX_COUNT = 100000000 };
typedef enum work { MICROTASKS, ZERO_TIMERS, TASKS, TASK_CHAIN, WORK_COUNT } work;

static long left;
static lg_timer *timers;
static bool on_browser;

static lg_result count_down(lg_loop *loop, const lg_callback *self, lg_result input) {
  left--;
  return LG_OK(NULL);
}

static void queue_task(lg_loop *loop, lg_timer *timer, lg_callback callback) {
  if (on_browser) {
    lg_post_task(loop, LG_USER_VISIBLE, 0, callback, NULL, NULL);
  } else {
    lg_timer_init(timer, NULL);
    lg_set_immediate(loop, timer, callback);
  }
}

static lg_result chain(lg_loop *loop, const lg_callback *self, lg_result input) {
  if (--left) queue_task(loop, &timers[left % 2], *self);
  return LG_OK(NULL);
}

static clock_t time_once(work kind, long count) {
  lg_loop *loop = NULL;
  lg_callback callback = {.fn = kind == TASK_CHAIN ? chain : count_down};
  if (lg_loop_new(&loop, &(lg_options){.host = on_browser ? LG_HOST_BROWSER : LG_HOST_NODE}))
    abort();
  left = count;
  clock_t started = clock();
  for (long i = 0; i < (kind == TASK_CHAIN ? 1 : count); i++) {
    if (kind == MICROTASKS) {
      lg_queue_microtask(loop, callback);
    } else if (kind == ZERO_TIMERS) {
      lg_timer_init(&timers[i], NULL);
      lg_set_timeout(loop, &timers[i], 0, callback);
    } else {
      queue_task(loop, &timers[i], callback);
    }
    /* Bursts of this size stay in the cache, so memory doesn't hide the scheduler. */
    if (i % 1000 == 999 && kind != ZERO_TIMERS) lg_loop_run(loop, NULL);
  }
  lg_loop_run(loop, NULL);
  clock_t took = clock() - started;
  lg_loop_free(loop);
  if (left) abort();
  return took;
}

int main(int argc, char **argv) {
  long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  timers = count > 1 && count <= MAX_COUNT ? calloc((size_t)count, sizeof *timers) : NULL;
  if (!timers) return 1;
  for (work kind = 0; kind < WORK_COUNT; kind++) {
    clock_t best[2] = {0};
    for (int round = 0; round < 2 * ROUNDS; round++) {
      on_browser = round % 2 == 0;
      clock_t took = time_once(kind, count);
      if (round < 2 || took < best[round % 2]) best[round % 2] = took;
    }
    for (int i = 0; i < 2; i++)
      printf("%f\n", (double)best[i] * 1e9 / CLOCKS_PER_SEC / (double)count);
  }
  free(timers);
  return 0;
}
