/* The calls of loopglass/ffi.h, and Promise.all's values in plain C. */
#include <errno.h>

#include "expect.h"

static void print_situation(void) { (void)fprintf(stderr, "ffi"); }

/* Each value is its own count of references. */
static int function, thenable, list, word;

static void retain(void *value) { ++*(int *)value; }
static void release(void *value) { EXPECT(--*(int *)value >= 0); }

static void *given(int *value) {
  retain(value);
  return value;
}

static int calls;
static void *last_input;

static lg_result_kind call(lg_loop *loop, void *data, lg_result_kind kind, void *input,
                           void **result) {
  (void)loop;
  calls++;
  last_input = input;
  if (data == &thenable) {
    EXPECT(kind == LG_PROMISE);
    EXPECT(!lg_promise_resolve(input, lg_promise_turn(input), LG_OK(given(&word))));
  }
  *result = given(&word);
  return LG_VALUE;
}

static void *make(lg_loop *loop, lg_made what, const lg_result *items, size_t count) {
  (void)loop;
  EXPECT(what == LG_MADE_LIST && count == 1 && items[0].value == &word);
  return given(&list);
}

#define BIND(setup, name) lg_setup_bind(setup, #name, (void (*)(void))(name))

static lg_loop *open_counting_loop(void) {
  lg_setup *setup = lg_setup_new();
  lg_loop *loop = NULL;
  EXPECT(lg_setup_set(setup, "colour", "red") == -EINVAL);
  EXPECT(lg_setup_set(setup, "host", "deno") == -EINVAL);
  EXPECT(lg_setup_set(setup, "clock", NULL) == -EINVAL);
  EXPECT(lg_setup_set(setup, "max_events", "-1") == -EINVAL);
  EXPECT(lg_setup_set(setup, "max_events", "4294967296") == -EINVAL);
  EXPECT(lg_setup_bind(setup, "thenable", abort) == -EINVAL);
  EXPECT(!lg_setup_set(setup, "host", "node10") && !lg_setup_set(setup, "host", "firefox"));
  EXPECT(!lg_setup_set(setup, "host", "browser") && !lg_setup_set(setup, "clock", "virtual"));
  EXPECT(!lg_setup_set(setup, "record", "true") && !lg_setup_set(setup, "max_events", "3"));
  EXPECT(lg_loop_open(&loop, setup) == -EINVAL && !BIND(setup, call));
  EXPECT(!BIND(setup, retain) && lg_loop_open(&loop, setup) == -EINVAL);
  EXPECT(!BIND(setup, release) && lg_loop_open(&loop, setup) == -EINVAL);
  EXPECT(!BIND(setup, make) && !lg_loop_open(&loop, setup));
  lg_setup_free(setup);
  return loop;
}

static void test_every_reference_comes_back(void) {
  lg_loop *loop = open_counting_loop();
  lg_timer *timers[] = {lg_timer_new(), lg_timer_new(), lg_timer_new()};
  EXPECT(!lg_set_timeout(loop, timers[0], 5, lg_callback_for(given(&function))));
  EXPECT(!lg_set_interval(loop, timers[1], 9, lg_callback_for(given(&function))));
  EXPECT(!lg_timer_free(loop, timers[1]) && !lg_timer_free(loop, timers[2]));
  EXPECT(lg_next_tick(loop, lg_callback_for(given(&function))) == LG_EHOST);
  EXPECT(lg_loop_run(loop, NULL) == LG_STOP_DONE && lg_now_ns(loop) == 5 * LG_NS_PER_MS);
  EXPECT(!lg_timer_free(loop, timers[0]));

  lg_promise *all = lg_promise_new(loop);
  EXPECT(!lg_gather_begin(all, LG_ALL, (lg_callback){0}));
  EXPECT(!lg_gather_add(all, (lg_result){LG_THENABLE, given(&thenable)}) && !lg_gather_end(all));
  EXPECT(!lg_promise_then(all, LG_ON_FULFILLED, lg_callback_for(given(&function)), NULL));
  lg_promise_release(all);
  EXPECT(lg_loop_run(loop, NULL) == LG_STOP_DONE && calls == 3 && last_input == &list);
  EXPECT(lg_loop_recording(loop).count == 3);
  lg_loop_free(loop);
  EXPECT(!function && !thenable && !list && !word);
}

static lg_values *gather(lg_loop *loop, lg_combinator combinator, lg_result second) {
  lg_promise *all = lg_promise_new(loop);
  EXPECT(!lg_gather_begin(all, combinator, (lg_callback){0}));
  EXPECT(!lg_gather_add(all, LG_OK(&word)) && !lg_gather_add(all, second) && !lg_gather_end(all));
  EXPECT(lg_loop_run(loop, NULL) == LG_STOP_DONE && all->state == LG_FULFILLED);
  lg_values *values = all->value;
  lg_promise_release(all);
  return values;
}

static void test_values_in_plain_c(void) {
  lg_loop *loop = NULL;
  void *value = NULL;
  EXPECT(!lg_loop_new(&loop, NULL));
  lg_values *all = gather(loop, LG_ALL, LG_OK(&list));
  lg_values *settled = gather(loop, LG_ALL_SETTLED, LG_FAIL(&function));
  EXPECT(lg_values_count(all) == 2 && lg_values_at(all, 2, &value) == -ERANGE);
  EXPECT(lg_values_at(all, 0, &value) == LG_VALUE && value == &word);
  EXPECT(lg_values_at(all, 1, &value) == LG_VALUE && value == &list);
  lg_values_free(all); /* The loop frees the other one. */
  EXPECT(lg_values_at(settled, 1, &value) == LG_THROW && value == &function);
  lg_loop_free(loop);
}

int main(void) {
  test_every_reference_comes_back();
  test_values_in_plain_c();
  return 0;
}
