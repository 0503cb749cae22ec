/* lg_queue_work: a function of the user's that runs on the pool. */
#include "core/policy.h"
#include "io/simulated/simulation.h"
#include "io/work_queue.h"

/* For how long one call of a work function may go on taking more work. */
#define MAX_STREAK_NS (LG_NS_PER_MS / 4)

static _Thread_local int64_t streak_began_ns;

static void *begin(lg_work_item *self, int64_t now_ns) {
  self->ran = true;
  self->started_ns = now_ns - self->origin_ns; /* A simulation overwrites it. */
  return self->data;
}

static void run(lg_pool_item *item) {
  lg_work_item *self = (lg_work_item *)item;
  streak_began_ns = lg_monotonic_ns();
  self->work(begin(self, streak_began_ns), false);
}

static bool is_same_work(const lg_pool_item *running, const lg_pool_item *next) {
  return running->run == run && next->run == run &&
         ((const lg_work_item *)running)->work == ((const lg_work_item *)next)->work;
}

bool lg_take_next_work(void **data) {
  int64_t now_ns = lg_monotonic_ns();
  if (now_ns - streak_began_ns > MAX_STREAK_NS) return false;
  lg_work_item *next = (lg_work_item *)lg_pool_continue(is_same_work);
  if (next) *data = begin(next, now_ns);
  return next;
}

int lg_visit_waiting_work(lg_loop *loop, lg_work work, lg_visitor visit, void *state) {
  if (!loop->io || loop->clock.is_virtual) return 0;
  LG_LIST_EACH(link, &loop->io->waiting_work) {
    const lg_work_item *self = (lg_work_item *)link;
    int stop = self->work == work ? visit(self->data, state) : 0;
    if (stop) return stop;
  }
  return 0;
}

static void done(lg_loop *loop, lg_pool_item *item) {
  lg_work_item *self = (lg_work_item *)item;
  if (!self->ran) self->work(self->data, true);
  if (loop) {
    loop->io->busy_threads -= loop->io->busy_threads > 0;
    uint32_t id = self->request->job.job.id;
    if (id != LG_NO_ID) {
      lg_record(loop, (lg_event){.kind = LG_EVENT_WORK, .id = id, .detail = self->started_ns});
    }
    lg_request_complete(loop, self->request);
  }
  free(self);
}

static int submit(lg_loop *loop, const lg_work_item *wanted) {
  lg_work_item *self = malloc(sizeof *self);
  if (!self) return -ENOMEM;
  *self = *wanted;
  self->origin_ns = loop->clock.origin_ns;
  lg_io *io = loop->io;
  if (loop->clock.is_virtual || lg_has_policy(loop, LG_POLICY_POOL)) {
    self->queued_ns = lg_clock_now(&loop->clock);
    if (loop->clock.is_virtual) self->name = lg_arrival_name(loop);
    lg_list_push(&io->waiting_work, &self->item.link);
    return 0;
  }
  int status = lg_pool_submit(loop, &io->work_pool, io->options.pool_size, &self->item);
  if (status) free(self);
  return status;
}

int lg_queue_work(lg_loop *loop, lg_work work, void *data, const lg_latency *duration,
                  lg_callback callback) {
  lg_work_item wanted = {.item = {.run = run, .done = done}, .work = work, .data = data};
  wanted.has_duration = duration;
  if (duration) wanted.duration = *duration;
  int status = lg_latency_is_valid(duration)
                   ? lg_request_new(loop, sizeof(lg_request), &callback, &wanted.request)
                   : lg_refuse(loop, &callback, -EINVAL);
  if (!status && (status = submit(loop, &wanted))) lg_request_drop(loop, wanted.request, status);
  if (status) work(data, true);
  return status;
}
