/* The pool in virtual time. When a simulated thread is free, the next work really runs on the
 * loop's thread. The simulated one then stays busy for as long as the work says that it takes. */
#include "io/simulated/simulation.h"
#include "io/work_queue.h"

int lg_simulated_pool_submit(lg_loop *loop, lg_pool_item *item, const lg_latency *duration) {
  lg_link *queue = &lg_simulation_of(loop)->queued_work;
  int status = lg_work_queue_add(loop, queue, item, duration);
  if (!status) ((lg_waiting_work *)queue->previous)->name = lg_arrival_name(loop);
  return status;
}

static bool start_next(lg_loop *loop, int64_t free_since_ns);

/* A thread goes on to its next work even while the loop is blocked. */
static void work_arrives(lg_loop *loop, lg_arrival *arrival) {
  lg_pool_item *item = arrival->subject;
  item->done(loop, item);
  if (!loop) return;
  lg_simulation_of(loop)->busy_threads--;
  bool was_held_back = arrival->passed_over;
  start_next(loop, was_held_back ? loop->clock.now_ns : arrival->node.key);
}

static void run_item(void *item) { ((lg_pool_item *)item)->run(item); }

static bool start_next(lg_loop *loop, int64_t free_since_ns) {
  lg_simulation *simulation = lg_simulation_of(loop);
  lg_waiting_work *self = lg_work_queue_take(loop, &simulation->queued_work, free_since_ns);
  if (!self) return false;
  int64_t blocked_ns = lg_clock_run_aside(loop, run_item, self->item);
  int64_t start_ns = later(self->start_ns, free_since_ns);
  self->item->started_ns = start_ns;
  bool is_timed = self->has_duration || blocked_ns;
  lg_window window = lg_window_from(start_ns + blocked_ns, is_timed ? &self->duration : NULL);
  lg_arrival *arrival = lg_arrival_new(loop, window, NULL, work_arrives, self->item);
  if (arrival) {
    /* It keeps the name that it was queued with, whichever work has made room for it. */
    arrival->contender.name = self->name;
    simulation->consequences--;
    simulation->busy_threads++;
  } else {
    self->item->done(loop, self->item);
  }
  free(self);
  return true;
}

void lg_simulated_pool_start(lg_loop *loop) {
  lg_simulation *simulation = lg_simulation_of(loop);
  while (!lg_list_empty(&simulation->queued_work) &&
         simulation->busy_threads < loop->io->options.pool_size) {
    if (!start_next(loop, 0)) return;
  }
}

void lg_simulated_pool_close(lg_loop *loop) {
  lg_work_queue_close(&lg_simulation_of(loop)->queued_work);
}
