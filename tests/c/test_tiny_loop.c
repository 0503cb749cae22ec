/* examples/c/tiny_loop.c gives the core's order, and its times, on random programs. */
#define main run_tiny_example
#include "../../examples/c/tiny_loop.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

#include <string.h>

#include "expect.h"

enum { PROGRAMS = 1500, CALLS = 60, LONGEST_DELAY = 6 };
enum { TICK, MICROTASK, IMMEDIATE, TIMEOUT };

/* A program is a tree: each callback makes the calls whose parent it is. Call 0 is the script. */
static struct call {
  int parent, kind, delay;
  lg_timer timer;
} calls[CALLS];

static struct order {
  long count, ran[CALLS], at_ms[CALLS];
} order;

static uint64_t seed, random_state;
static lg_loop *core; /* NULL while the tiny loop runs the program */

static void print_situation(void) { (void)fprintf(stderr, "seed %d", (int)seed); }

static int below(int limit) {
  random_state = (random_state * UINT64_C(6364136223846793005)) + 1;
  return (int)((random_state >> 33) % (uint64_t)limit);
}

static void perform(void *data);

static lg_result perform_on_core(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)loop, (void)input;
  perform(self->data);
  return LG_OK(NULL);
}

static int schedule_on_core(struct call *call) {
  lg_callback fn = CALLBACK(perform_on_core, call);
  lg_timer_init(&call->timer, NULL);
  if (call->kind == TICK) return lg_next_tick(core, fn);
  if (call->kind == MICROTASK) return lg_queue_microtask(core, fn);
  if (call->kind == IMMEDIATE) return lg_set_immediate(core, &call->timer, fn);
  return lg_set_timeout(core, &call->timer, call->delay, fn);
}

static void perform(void *data) {
  long index = (struct call *)data - calls;
  order.at_ms[order.count] = core ? lg_now_ns(core) / LG_NS_PER_MS : now;
  order.ran[order.count++] = index;
  for (struct call *call = calls + 1; call < calls + CALLS; call++) {
    if (call->parent != index) continue;
    if (core) {
      EXPECT(!schedule_on_core(call));
    } else if (call->kind >= TIMEOUT) {
      set_timeout(perform, call, call->delay);
    } else {
      void (*const ways[])(callback *, void *) = {next_tick, queue_microtask, set_immediate};
      ways[call->kind](perform, call);
    }
  }
}

int main(void) {
  for (seed = 0; seed < PROGRAMS; seed++) {
    random_state = seed;
    int kinds = TIMEOUT + 1 + below(LONGEST_DELAY); /* Some programs are mostly timers. */
    for (int i = 1; i < CALLS; i++) {
      calls[i].parent = below(i);
      calls[i].kind = below(kinds);
      calls[i].delay = below(LONGEST_DELAY + 1);
    }
    now = order.count = 0;
    core = NULL;
    perform(calls);
    run_loop();
    struct order tiny = order;

    order.count = 0;
    EXPECT(!lg_loop_new(&core, &(lg_options){.virtual_clock = true}));
    EXPECT(!lg_loop_script(core, CALLBACK(perform_on_core, calls)));
    EXPECT(lg_loop_run(core, NULL) == LG_STOP_DONE);
    lg_loop_free(core);
    EXPECT(order.count == CALLS && !memcmp(&order, &tiny, sizeof order));
  }
  return 0;
}
