/* The pool in virtual time. When a simulated thread is free, the next work really runs on the
 * loop's thread. The simulated one then stays busy for as long as the work says that it takes. */
#include "io/simulated/simulation.h"
#include "io/work_queue.h"

static bool start_next(lg_loop *loop, int64_t free_since_ns);

/* A thread goes on to its next work even while the loop is blocked. */
static void work_arrives(lg_loop *loop, lg_arrival *arrival) {
  lg_pool_item *item = arrival->subject;
  item->done(loop, item);
  if (!loop) return;
  bool was_held_back = arrival->passed_over;
  start_next(loop, was_held_back ? loop->clock.now_ns : arrival->node.key);
}

static void run_item(void *item) { ((lg_pool_item *)item)->run(item); }

static bool start_next(lg_loop *loop, int64_t free_since_ns) {
  lg_work_item *self = lg_work_queue_take(loop, free_since_ns);
  if (!self) return false;
  int64_t blocked_ns = lg_clock_run_aside(loop, run_item, self);
  self->started_ns = later(self->queued_ns, free_since_ns);
  loop->io->busy_threads++;
  bool is_timed = self->has_duration || blocked_ns;
  lg_window window =
      lg_window_from(self->started_ns + blocked_ns, is_timed ? &self->duration : NULL);
  lg_arrival *arrival = lg_arrival_new(loop, window, NULL, work_arrives, self);
  if (arrival) {
    /* It keeps the name that it was queued with, whichever work has made room for it. */
    arrival->contender.name = self->name;
    lg_simulation_of(loop)->consequences--;
  } else {
    self->item.done(loop, &self->item);
  }
  return true;
}

void lg_simulated_pool_start(lg_loop *loop) {
  while (lg_work_may_start(loop->io) && start_next(loop, 0)) continue;
}
