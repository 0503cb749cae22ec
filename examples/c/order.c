/* One callback in each of Node's queues.
 *   cc order.c $(loopglass --cflags --libs) -o order && ./order */
#include <loopglass.h>
#include <stdio.h>

static lg_result say(lg_loop *loop, const lg_callback *self, lg_result input) {
  puts(self->label);
  return LG_OK(NULL);
}

static lg_callback saying(char *word) { return (lg_callback){.fn = say, .label = word}; }

static int schedule(lg_loop *loop, lg_timer *timeout, lg_timer *immediate) {
  lg_promise *promise = NULL;
  int status = lg_set_timeout(loop, timeout, 10, saying("timeout"));
  if (!status) status = lg_set_immediate(loop, immediate, saying("immediate"));
  if (!status) status = lg_queue_microtask(loop, saying("microtask"));
  if (!status) status = lg_next_tick(loop, saying("tick"));
  if (!status) status = lg_promise_from(loop, LG_OK(NULL), &promise);
  if (status) return status;
  status = lg_promise_then(promise, LG_ON_FULFILLED, saying("promise"), NULL);
  lg_promise_release(promise);
  return status;
}

static int count_queued(lg_loop *loop) {
  lg_entries entries;
  int status = lg_loop_entries(loop, &entries);
  if (!status) printf("%zu queued\n", entries.count);
  lg_entries_free(loop, &entries);
  return status;
}

int main(void) {
  lg_loop *loop = NULL;
  lg_timer timeout;
  lg_timer immediate;
  lg_timer_init(&timeout, NULL);
  lg_timer_init(&immediate, NULL);
  int status = lg_loop_new(&loop, &(lg_options){.virtual_clock = true});
  if (!status) status = schedule(loop, &timeout, &immediate);
  if (!status) status = count_queued(loop);
  if (!status) status = lg_loop_run(loop, NULL);
  if (status < 0) fprintf(stderr, "%s\n", lg_strerror(status));
  lg_loop_free(loop);
  return status != LG_STOP_DONE;
}
