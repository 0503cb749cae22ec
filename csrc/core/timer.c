#include "core/timer.h"

#include "core/host.h"

void lg_timer_init(lg_timer *timer, void *owner) {
  *timer =
      (lg_timer){.owner = owner, .id = LG_NO_ID, .role = LG_ROLE_TIMEOUT, .flags = LG_JOB_CLEARED};
}

bool lg_timer_is_pending(const lg_timer *timer) { return timer->link.next != NULL; }

bool lg_timer_has_ref(const lg_timer *timer) { return !(timer->flags & LG_JOB_UNREF); }

/* A timer is cleared by its own callback. Its caller may now free it, so a copy in the loop keeps
 * the callback alive until it returns. */
static void hand_to_stand_in(lg_loop *loop, lg_timer *timer) {
  loop->stand_in = *timer;
  loop->stand_in.link.next = NULL;
  loop->stand_in.flags |= LG_JOB_CLEARED;
  loop->current = &loop->stand_in;
  timer->callback = (lg_callback){0};
}

int lg_timer_prepare(lg_loop *loop, lg_timer *timer, lg_role role, const lg_callback *callback) {
  uint32_t site = lg_describe(loop, callback);
  if (timer->callback.fn && !lg_timer_is_pending(timer) && !lg_check(loop)) {
    lg_timer_cancel(loop, timer);
  }
  int status = lg_check(loop);
  if (!status && lg_timer_is_pending(timer)) status = -EBUSY;
  if (status) return lg_refuse(loop, callback, status);
  timer->callback = *callback;
  timer->site = site;
  timer->delay_ms = 0;
  timer->role = (uint8_t)role;
  timer->flags = 0;
  timer->host_state = loop->inherited;
  return 0;
}

static int start(lg_loop *loop, lg_timer *timer, lg_role role, double delay_ms,
                 const lg_callback *callback) {
  if (!loop->host->start_timer) return lg_refuse(loop, callback, LG_EHOST);
  int status = lg_timer_prepare(loop, timer, role, callback);
  if (status) return status;
  timer->delay_ms = loop->host->coerce_delay(delay_ms);
  if (timer->delay_ms < loop->rules.least_delay_ms) timer->delay_ms = loop->rules.least_delay_ms;
  if (loop->clock.slack_until_ns) lg_clock_use_slack(loop, timer->delay_ms * LG_NS_PER_MS);
  status = loop->host->start_timer(loop, timer);
  if (status) lg_timer_dispose(loop, timer);
  return status;
}

int lg_set_timeout(lg_loop *loop, lg_timer *timer, double delay_ms, lg_callback callback) {
  return start(loop, timer, LG_ROLE_TIMEOUT, delay_ms, &callback);
}

int lg_set_interval(lg_loop *loop, lg_timer *timer, double delay_ms, lg_callback callback) {
  return start(loop, timer, LG_ROLE_INTERVAL, delay_ms, &callback);
}

void *lg_timer_withdraw(lg_loop *loop, lg_timer *timer) {
  if (!lg_timer_is_pending(timer)) return NULL;
  lg_timer_count_hold(loop, timer, false);
  lg_job_withdraw(loop, timer);
  return timer->owner;
}

void lg_timer_cancel(lg_loop *loop, lg_timer *timer) {
  bool was_live = lg_timer_is_pending(timer) || loop->current == timer;
  void *owner = lg_timer_withdraw(loop, timer);
  if (!loop->closed) loop->host->timer_cleared(loop, timer, was_live);
  if (loop->current == timer) hand_to_stand_in(loop, timer);
  lg_timer_dispose(loop, timer);
  lg_release(loop, owner);
}

int lg_timer_clear(lg_loop *loop, lg_timer *timer) {
  if (loop->closed) return 0;
  int status = lg_check_caller(loop);
  if (!status && !(timer->flags & LG_JOB_CLEARED)) lg_timer_cancel(loop, timer);
  return status;
}

int lg_timer_refresh(lg_loop *loop, lg_timer *timer) {
  int status = lg_check(loop);
  if (status || (timer->flags & (LG_JOB_CLEARED | LG_JOB_HIDDEN)) == LG_JOB_CLEARED) return status;
  if (timer->role == LG_ROLE_ONCE) return -EINVAL;
  void *owner = lg_timer_withdraw(loop, timer);
  status = loop->host->start_timer(loop, timer);
  if (status) lg_timer_cancel(loop, timer);
  lg_release(loop, owner);
  return status;
}

int lg_timer_set_ref(lg_loop *loop, lg_timer *timer, bool ref) {
  int status = lg_check_caller(loop);
  if (status) return status;
  bool pending = lg_timer_is_pending(timer);
  if (pending) lg_timer_count_hold(loop, timer, false);
  timer->flags = (uint8_t)(ref ? timer->flags & ~LG_JOB_UNREF : timer->flags | LG_JOB_UNREF);
  if (pending) lg_timer_count_hold(loop, timer, true);
  loop->touched |= pending && ref;
  bool tells_host = !ref && !loop->closed && loop->host->timer_unrefed;
  return tells_host ? loop->host->timer_unrefed(loop, timer) : 0;
}

int lg_timer_visit(const lg_timer *timer, lg_visitor visit, void *state) {
  return lg_callback_visit(&timer->callback, visit, state);
}

void lg_timer_dispose(lg_loop *loop, lg_timer *timer) {
  lg_callback callback = timer->callback;
  timer->callback = (lg_callback){0};
  timer->flags |= LG_JOB_CLEARED;
  lg_callback_release(loop, &callback);
}
