/* The pool in virtual time. When a simulated thread is free, the next work really runs on the
 * loop's thread. The simulated one then stays busy for as long as the work says that it takes. */
#include "io/simulated/simulation.h"

typedef struct work {
  lg_link link;
  lg_pool_item *item;
  int64_t start_ns; /* the earliest that it may start */
  bool has_duration;
  lg_latency duration;
} work;

int lg_simulated_pool_submit(lg_loop *loop, lg_pool_item *item, const lg_latency *duration) {
  work *self = malloc(sizeof *self);
  if (!self) return -ENOMEM;
  *self = (work){.item = item, .start_ns = loop->clock.now_ns, .has_duration = duration};
  if (duration) self->duration = *duration;
  lg_list_push(&lg_simulation_of(loop)->queued_work, &self->link);
  return 0;
}

static void start_next(lg_loop *loop, int64_t free_since_ns);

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

static void start_next(lg_loop *loop, int64_t free_since_ns) {
  lg_simulation *simulation = lg_simulation_of(loop);
  work *self = (work *)lg_list_pop(&simulation->queued_work);
  if (!self) return;
  int64_t blocked_ns = lg_clock_run_aside(loop, run_item, self->item);
  int64_t start_ns = later(self->start_ns, free_since_ns);
  self->item->started_ns = start_ns;
  bool is_timed = self->has_duration || blocked_ns;
  lg_window window = lg_window_from(start_ns + blocked_ns, is_timed ? &self->duration : NULL);
  if (lg_arrival_new(loop, window, NULL, work_arrives, self->item)) {
    simulation->busy_threads++;
  } else {
    self->item->done(loop, self->item);
  }
  free(self);
}

void lg_simulated_pool_start(lg_loop *loop) {
  lg_simulation *simulation = lg_simulation_of(loop);
  while (!lg_list_empty(&simulation->queued_work) &&
         simulation->busy_threads < loop->io->options.pool_size) {
    start_next(loop, 0);
  }
}

void lg_simulated_pool_close(lg_loop *loop) {
  lg_link *queued = &lg_simulation_of(loop)->queued_work;
  for (work *self; (self = (work *)lg_list_pop(queued)); free(self))
    self->item->done(NULL, self->item);
}
