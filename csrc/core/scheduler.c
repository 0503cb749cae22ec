/* Asks the host for the next job and runs it, again and again. Every step begins here. */
#include "core/scheduler.h"

#include "core/policy.h"
#include "core/promise.h"
#include "record/entries.h"

/* How far lg_limits.until_deadline goes past its deadline to finish a turn. */
enum { MAX_OVERDUE_STEPS = 1024 };

static lg_result input_of(const lg_job *job) {
  if (lg_job_is_timer(job)) return LG_OK(NULL);
  if (job->role == LG_ROLE_LISTENER && job->promise) return (lg_result){LG_PROMISE, job->promise};
  return (lg_result){job->flags & LG_JOB_THROWN ? LG_THROW : LG_VALUE, job->input};
}

static lg_result call(lg_loop *loop, lg_job *job) {
  lg_result input = input_of(job);
  if (job->role >= LG_ROLE_FULFILLED && job->role != LG_ROLE_AWAIT && lg_job_promise(job)) {
    return lg_reaction_run(loop, job, input);
  }
  lg_callback callback = job->callback; /* a timer may be cleared, and freed, as it runs */
  if (!callback.fn && !(job->flags & LG_JOB_IO)) return LG_OK(NULL);
  lg_result result = job->flags & LG_JOB_IO ? ((lg_io_job *)job)->run(loop, (lg_io_job *)job)
                                            : callback.fn(loop, &callback, input);
  if (result.kind == LG_THROW) return result;
  if (result.value) lg_result_release(loop, result);
  return (lg_result){result.kind == LG_ABORT ? LG_ABORT : LG_VALUE, NULL};
}

/* A C caller may free a timer in its last callback, so the loop goes on with a copy of it. */
static lg_job *make_current(lg_loop *loop, lg_job *job) {
  if (lg_job_is_timer(job) && !job->owner && job->role != LG_ROLE_INTERVAL) {
    loop->stand_in = *job;
    job = &loop->stand_in;
  }
  return loop->current = job;
}

static void perform(lg_loop *loop, lg_job *job) {
  bool is_step = !(job->flags & LG_JOB_HIDDEN);
  loop->steps += is_step;
  if (loop->recorder.on && is_step) {
    if (loop->io) loop->by_chance |= loop->outside->by_chance(loop, job);
    lg_record_begin(loop, job);
  }
  loop->by_chance = false;
  lg_result outcome = call(loop, make_current(loop, job));
  loop->host->finish(loop, loop->current, outcome);
  job = loop->current; /* not the same if it was cleared meanwhile */
  loop->current = NULL;
  lg_job_free(loop, job);
  if (loop->recorder.on && is_step) lg_record_end(loop, outcome.kind);
  if (outcome.kind == LG_ABORT) loop->pending_stop = LG_STOP_INTERRUPTED;
}

static bool is_past_deadline(lg_loop *loop, int *overdue_steps) {
  if (lg_clock_now(&loop->clock) <= loop->limits.deadline_ns) return false;
  return !loop->limits.until_deadline || ++*overdue_steps > MAX_OVERDUE_STEPS;
}

static int run_jobs(lg_loop *loop, lg_entries *ran) {
  const lg_limits *limits = &loop->limits;
  uint64_t first_step = loop->steps;
  const bool has_limits = limits->max_steps || limits->deadline_ns != LG_NEVER;
  int overdue_steps = 0;
  for (;;) {
    if (loop->binding.interrupted(loop)) return LG_STOP_INTERRUPTED;
    lg_job *job = loop->is_steered ? lg_policy_next(loop) : loop->host->next(loop);
    if (lg_is_stop(loop, job)) return loop->stop;
    LG_ASSERT(!job->link.next && !loop->current);
    if (ran) lg_entries_add(loop, ran, job);
    perform(loop, job);
    if (lg_is_forked(loop)) return LG_EFORKED;
    if (loop->pending_stop) return lg_take_pending_stop(loop);
    if (!has_limits) continue;
    if (limits->max_steps && loop->steps - first_step >= limits->max_steps) return LG_STOP_STEPS;
    if (limits->deadline_ns != LG_NEVER && is_past_deadline(loop, &overdue_steps)) {
      return LG_STOP_DEADLINE;
    }
  }
}

static int run(lg_loop *loop, const lg_limits *limits, lg_entries *ran) {
  int status = lg_check(loop);
  if (status) return status;
  if (loop->running) return LG_ERUNNING;
  loop->limits = limits ? *limits : (lg_limits){.deadline_ns = LG_NEVER};
  loop->running = true;
  loop->polled = false;
  loop->host->resume(loop, loop->touched || loop->limits.until_deadline ||
                               atomic_load(&loop->mailbox.has_letters));
  int stop = run_jobs(loop, ran);
  LG_ASSERT(lg_holds_add_up(loop));
  if (stop == LG_STOP_DONE && loop->pending_stop) stop = lg_take_pending_stop(loop);
  loop->running = loop->touched = false;
  loop->was_interrupted = stop == LG_STOP_INTERRUPTED;
  return stop;
}

int lg_loop_run(lg_loop *loop, const lg_limits *limits) { return run(loop, limits, NULL); }

int lg_loop_step(lg_loop *loop, lg_entries *ran) {
  *ran = (lg_entries){0};
  /* Room first: once the host has handed out a job, it has to run. */
  int status = lg_entries_reserve(ran);
  return status ? status : run(loop, &(lg_limits){.deadline_ns = LG_NEVER, .max_steps = 1}, ran);
}
