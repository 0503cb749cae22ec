/* Where a loop that has nothing to run waits for I/O or a timer. A virtual clock jumps instead. */
#include "core/scheduler.h"

/* What a turn that doesn't sleep costs on the virtual clock, so that polling for a timer ends. */
enum { TURN_COST_NS = 1000 };

/* Charges a turn that took no time, if the one before took none either. The first is free, so that
 * short programs keep round times. False if the charge would pass the deadline. */
static bool charge_turn(lg_loop *loop, int64_t before_ns) {
  lg_clock *clock = &loop->clock;
  bool spun = clock->now_ns == before_ns;
  if (spun && loop->spun) {
    if (clock->now_ns + TURN_COST_NS > loop->limits.deadline_ns) return false;
    lg_clock_advance(loop, clock->now_ns + TURN_COST_NS);
  }
  loop->spun = spun;
  return true;
}

/* Queues all that has come from outside the loop. `touched` then says whether anything has. */
static int collect(lg_loop *loop, int64_t until_ns) {
  loop->touched = false;
  int status = loop->outside->poll(loop, until_ns);
  if (status >= 0) status = lg_mailbox_deliver(loop);
  return status >= 0 && loop->member ? loop->outside->receive(loop) : status;
}

static lg_job *stop_after_sleep(lg_loop *loop, int64_t since_ns, int64_t until_ns) {
  if (loop->binding.interrupted(loop)) return lg_stop_run(loop, LG_STOP_INTERRUPTED);
  if (loop->touched) return NULL;
  if (since_ns >= loop->limits.deadline_ns) return lg_stop_run(loop, LG_STOP_DEADLINE);
  bool is_stuck = loop->clock.is_virtual && until_ns == LG_NEVER && loop->holds;
  return is_stuck ? lg_stop_run(loop, LG_STOP_DONE) : NULL;
}

lg_job *lg_wait(lg_loop *loop, int64_t until_ns) {
  /* What failed between two callbacks is reported now: there may never be another. */
  if (loop->pending_stop) return lg_stop_run(loop, lg_take_pending_stop(loop));
  int64_t deadline_ns = loop->limits.deadline_ns;
  int64_t now_ns =
      until_ns || deadline_ns != LG_NEVER ? lg_clock_now(&loop->clock) : loop->clock.now_ns;
  if (now_ns > deadline_ns && loop->polled) return lg_stop_run(loop, LG_STOP_DEADLINE);
  loop->polled = true;

  if (!lg_list_empty(&loop->notices) && loop->outside->queue_notices(loop)) until_ns = 0;
  bool sleeps = until_ns > now_ns && !atomic_load(&loop->mailbox.has_letters);
  int status = loop->member ? loop->outside->wait_for_others(loop, sleeps, &until_ns) : 0;
  if (status) return lg_stop_run(loop, status == -EINTR ? LG_STOP_INTERRUPTED : status);
  if (until_ns > deadline_ns) until_ns = deadline_ns;
  if (until_ns > LG_MAX_TIME_NS && until_ns != LG_NEVER) return lg_stop_run(loop, -EOVERFLOW);
  status = collect(loop, sleeps && until_ns > now_ns ? until_ns : 0);
  if (status < 0) return lg_stop_run(loop, status);

  lg_job *stop = sleeps ? stop_after_sleep(loop, now_ns, until_ns) : NULL;
  if (stop || !loop->clock.is_virtual || charge_turn(loop, now_ns)) return stop;
  return lg_stop_run(loop, LG_STOP_DEADLINE);
}
