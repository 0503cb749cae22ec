/* Promise.all, allSettled, any and race. The tally lives on the result until that settles. */
#include "base/array.h"
#include "core/promise.h"

typedef struct lg_gather {
  lg_combinator combinator;
  lg_callback name;
  uint32_t site;
  lg_result *items;
  size_t count, capacity;
  size_t missing; /* one too many until lg_gather_end */
} lg_gather;

int lg_gather_begin(lg_promise *result, lg_combinator combinator, lg_callback name) {
  lg_loop *loop = result->loop;
  uint32_t site = lg_describe(loop, &name);
  int status = lg_check(loop);
  if (!status && (result->gather || result->pair || combinator > LG_RACE)) status = -EINVAL;
  if (status) return lg_refuse(loop, &name, status);
  lg_gather *gather = malloc(sizeof *gather);
  if (!gather) return lg_refuse(loop, &name, -ENOMEM);
  *gather = (lg_gather){.combinator = combinator, .name = name, .site = site, .missing = 1};
  result->gather = gather;
  return 0;
}

static int add_input(lg_promise *result, lg_promise *input) {
  lg_loop *loop = result->loop;
  lg_gather *gather = result->gather;
  if (!gather) {
    if (result->state == LG_PENDING) return -EINVAL;
    /* The loop has run between two inputs, and an earlier one decided. This is still handled. */
    return lg_promise_await(input, (lg_callback){0});
  }
  if (gather->count == UINT32_MAX) return -E2BIG;
  lg_result *items =
      lg_array_reserve(gather->items, gather->count, &gather->capacity, sizeof *items);
  if (!items) return -ENOMEM;
  gather->items = items;
  lg_callback name = lg_callback_copy(loop, &gather->name);
  lg_job *job = lg_job_at(loop, gather->site, LG_ROLE_GATHER, &name);
  if (!job) return -ENOMEM;
  job->item_index = (uint32_t)gather->count;
  items[gather->count++] = LG_OK(NULL);
  gather->missing++;
  job->promise = result;
  lg_promise_retain(result);
  return lg_promise_subscribe(input, job);
}

int lg_gather_add(lg_promise *result, lg_result input) {
  lg_promise *promise = NULL;
  int status = lg_promise_from(result->loop, input, &promise);
  if (status) return status;
  status = add_input(result, promise);
  lg_promise_release(promise);
  return status;
}

static void free_gather(lg_loop *loop, lg_gather *gather) {
  for (size_t i = 0; i < gather->count; i++) lg_release(loop, gather->items[i].value);
  lg_callback_release(loop, &gather->name);
  free(gather->items);
  free(gather);
}

static int count_down(lg_promise *result) {
  static const lg_made made[] = {[LG_ALL] = LG_MADE_LIST,
                                 [LG_ALL_SETTLED] = LG_MADE_SETTLEMENTS,
                                 [LG_ANY] = LG_MADE_AGGREGATE_ERROR};
  lg_loop *loop = result->loop;
  lg_gather *gather = result->gather;
  if (--gather->missing || gather->combinator == LG_RACE) return 0;
  /* Making the outcome may run code that settles the result, so the tally leaves it first. */
  result->gather = NULL;
  lg_result outcome =
      loop->binding.make(loop, made[gather->combinator], gather->items, gather->count);
  if (gather->combinator == LG_ANY) outcome.kind = LG_THROW;
  int status = lg_promise_settle(result, outcome);
  free_gather(loop, gather);
  return status;
}

int lg_gather_end(lg_promise *result) {
  int status = lg_check(result->loop);
  if (status) return status;
  if (result->gather) return count_down(result);
  return result->state == LG_PENDING ? -EINVAL : 0;
}

static bool decides(lg_combinator combinator, lg_result input) {
  if (combinator == LG_ALL) return input.kind == LG_THROW;
  if (combinator == LG_ANY) return input.kind == LG_VALUE;
  return combinator == LG_RACE;
}

int lg_gather_count(lg_promise *result, uint32_t index, lg_result input) {
  lg_gather *gather = result->gather;
  if (!gather) return 0;
  lg_retain(result->loop, input.value);
  if (decides(gather->combinator, input)) return lg_promise_settle(result, input);
  gather->items[index] = input;
  return count_down(result);
}

int lg_gather_visit(const lg_gather *gather, lg_visitor visit, void *state) {
  int stop = lg_callback_visit(&gather->name, visit, state);
  for (size_t i = 0; i < gather->count && !stop; i++) {
    if (gather->items[i].value) stop = visit(gather->items[i].value, state);
  }
  return stop;
}

void lg_gather_dispose(lg_promise *result) {
  lg_gather *gather = result->gather;
  result->gather = NULL;
  free_gather(result->loop, gather);
}
