/* The binding of a C program: values are not counted, and promises count their own references. */
#include <string.h>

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

struct lg_values {
  lg_link link; /* in loop->values */
  size_t count;
  lg_result items[];
};

static lg_result make(lg_loop *loop, lg_made what, const lg_result *items, size_t count) {
  if (what == LG_MADE_CYCLE_ERROR) return LG_OK("a promise was resolved with itself");
  if (what == LG_MADE_AGGREGATE_ERROR) return LG_OK("all promises were rejected");
  lg_values *values = malloc(sizeof *values + (count * sizeof *items));
  if (!values) {
    loop->pending_stop = -ENOMEM;
    return LG_FAIL("out of memory");
  }
  values->count = count;
  if (count) memcpy(values->items, items, count * sizeof *items);
  lg_list_push(&loop->values, &values->link);
  return LG_OK(values);
}

size_t lg_values_count(const lg_values *values) { return values->count; }

int lg_values_at(const lg_values *values, size_t index, void **value) {
  if (index >= values->count) return -ERANGE;
  *value = values->items[index].value;
  return (int)values->items[index].kind;
}

void lg_values_free(lg_values *values) {
  if (values) lg_list_remove(&values->link);
  free(values);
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
