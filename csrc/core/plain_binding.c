/* The binding of a C program: values are not counted, and promises count their own references. */
#include "core/loop.h"

static void ignore_value(void *value) { (void)value; }

static void ignore_wait(lg_loop *loop) { (void)loop; }

static void ignore_error(lg_loop *loop, void *error) {
  (void)loop, (void)error; /* lg_loop_run reports the first one */
}

static bool never_interrupted(lg_loop *loop) {
  (void)loop;
  return false;
}

static lg_promise *new_promise(lg_loop *loop) {
  lg_promise *promise = malloc(sizeof *promise);
  if (promise) lg_promise_init(promise, loop, NULL);
  return promise;
}

/* In C a thenable is a pointer to the callback that subscribes to it. */
static lg_callback thenable(lg_loop *loop, void *subscribe) {
  (void)loop;
  return *(lg_callback *)subscribe;
}

static lg_result make(lg_loop *loop, lg_made what, const lg_result *items, size_t count) {
  (void)loop, (void)items, (void)count;
  if (what == LG_MADE_CYCLE_ERROR) return LG_OK("a promise was resolved with itself");
  return LG_OK(what == LG_MADE_AGGREGATE_ERROR ? "all promises were rejected" : NULL);
}

const lg_binding lg_plain_binding = {
    .retain = ignore_value,
    .release = ignore_value,
    .new_promise = new_promise,
    .thenable = thenable,
    .make = make,
    .describe = lg_record_label,
    .report = ignore_error,
    .interrupted = never_interrupted,
    .before_wait = ignore_wait,
    .after_wait = ignore_wait,
};
