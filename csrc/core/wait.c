/* The one place where a loop sleeps, or its virtual clock jumps. */
#include "core/scheduler.h"

/* What a turn that doesn't sleep costs on the virtual clock, so that polling for a timer ends. */
enum { TURN_COST_NS = 1000 };

static bool stop_with(int *stop, int reason) {
  *stop = reason;
  return false;
}

/* The cost falls due in the next such turn, which keeps the times of short programs whole. */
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

static bool goes_on_after_sleep(lg_loop *loop, int64_t since_ns, int64_t until_ns, int *stop) {
  if (loop->binding.interrupted(loop)) return stop_with(stop, LG_STOP_INTERRUPTED);
  if (loop->touched) return true;
  if (since_ns >= loop->limits.deadline_ns) return stop_with(stop, LG_STOP_DEADLINE);
  bool is_stuck = loop->clock.is_virtual && until_ns == LG_NEVER && loop->holds;
  return !is_stuck || stop_with(stop, LG_STOP_DONE);
}

bool lg_wait(lg_loop *loop, int64_t until_ns, int *stop) {
  /* What failed between two callbacks is reported now: there may never be another. */
  if (loop->pending_stop) {
    *stop = loop->pending_stop;
    loop->pending_stop = 0;
    return false;
  }
  int64_t deadline_ns = loop->limits.deadline_ns;
  int64_t now_ns =
      until_ns || deadline_ns != LG_NEVER ? lg_clock_now(&loop->clock) : loop->clock.now_ns;
  if (now_ns > deadline_ns && loop->polled) return stop_with(stop, LG_STOP_DEADLINE);
  loop->polled = true;

  if (!lg_list_empty(&loop->notices) && loop->outside->queue_notices(loop)) until_ns = 0;
  bool sleeps = until_ns > now_ns && !atomic_load(&loop->mailbox.has_letters);
  int status = loop->member ? loop->outside->wait_turn(loop, sleeps, &until_ns) : 0;
  if (status) return stop_with(stop, status == -EINTR ? LG_STOP_INTERRUPTED : status);
  if (until_ns > deadline_ns) until_ns = deadline_ns;
  if (until_ns > LG_MAX_TIME_NS && until_ns != LG_NEVER) return stop_with(stop, -EOVERFLOW);
  status = collect(loop, sleeps && until_ns > now_ns ? until_ns : 0);
  if (status < 0) return stop_with(stop, status);

  if (sleeps && !goes_on_after_sleep(loop, now_ns, until_ns, stop)) return false;
  return !loop->clock.is_virtual || charge_turn(loop, now_ns) || stop_with(stop, LG_STOP_DEADLINE);
}
