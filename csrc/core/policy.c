/* A policy has the last word on which job runs. The host still takes its turn, and what it hands
 * out is put back and offered first. So a policy that always takes the first changes nothing. */
#include "core/policy.h"

#include <string.h>

#include "core/scheduler.h"
#include "core/timer.h"
#include "record/entries.h"

int lg_loop_set_policy(lg_loop *loop, lg_policy_kind kind, lg_callback policy) {
  int status = (unsigned)kind > LG_POLICY_POOL || !policy.fn ? -EINVAL : lg_check(loop);
  if (!status && kind == LG_POLICY_LOOP && !loop->host->take) status = LG_EHOST;
  if (!status && !lg_list_empty(&loop->lists[LG_LIST_POLICIES + (int)kind])) status = -EALREADY;
  if (status) return lg_refuse(loop, &policy, status);
  lg_job *job = lg_job_at(loop, 0, LG_ROLE_CALL, &policy);
  if (!job) return -ENOMEM;
  lg_list_push(&loop->lists[LG_LIST_POLICIES + (int)kind], &job->link);
  loop->is_steered |= kind == LG_POLICY_LOOP;
  return 0;
}

const lg_entries *lg_policy_ready(const lg_loop *loop) { return loop->steering.ready; }

void lg_policy_choose(lg_loop *loop, size_t index) { loop->steering.chosen = index; }

static int64_t call_policy(lg_loop *loop, lg_policy_kind kind, const lg_entries *ready) {
  const lg_callback *policy = &lg_job_first(&loop->lists[LG_LIST_POLICIES + (int)kind])->callback;
  loop->steering.ready = ready;
  loop->steering.chosen = SIZE_MAX;
  lg_result_release(loop, policy->fn(loop, policy, LG_OK(NULL)));
  loop->steering.ready = NULL;
  return loop->steering.chosen < ready->count ? (int64_t)loop->steering.chosen : LG_EPOLICY;
}

int64_t lg_policy_ask(lg_loop *loop, lg_policy_kind kind, const lg_entries *ready) {
  lg_choice_kind choice = kind == LG_POLICY_LOOP ? LG_CHOICE_POLICY : LG_CHOICE_POOL;
  if (loop->steering.replays[kind]) return lg_replay_policy(loop, choice, (uint32_t)ready->count);
  int64_t index = call_policy(loop, kind, ready);
  if (index >= 0 && ready->count > 1) lg_note_policy(loop, choice, (uint32_t)index);
  return index;
}

/* ---- The loop's policy ---- */

static lg_entry *with_ticket(const lg_entries *entries, uint32_t ticket) {
  for (size_t i = 0; i < entries->count; i++) {
    if (entries->items[i].ticket == ticket) return &entries->items[i];
  }
  return NULL;
}

/* Looks for the job anew, since a policy may have cleared it. */
static lg_job *take(lg_loop *loop, uint32_t ticket, bool is_offered) {
  lg_entries ready = {0};
  int status = loop->host->add_ready(loop, &ready);
  const lg_entry *entry = status ? NULL : with_ticket(&ready, ticket);
  lg_job *job = entry ? entry->job : NULL;
  lg_entries_free(loop, &ready);
  if (!job) return lg_stop_run(loop, status ? status : LG_EPOLICY);
  loop->host->take(loop, job, is_offered);
  loop->steering.has_departed = !is_offered;
  if (!is_offered) {
    loop->reason = LG_REASON_CHOSEN;
    loop->by_chance = false;
  }
  return job;
}

static lg_job *choose(lg_loop *loop, lg_job *offered) {
  lg_list_restore(&offered->link);
  if (lg_job_is_timer(offered)) lg_timer_count_hold(loop, offered, true);
  lg_entries ready = {0};
  int64_t index = loop->host->add_ready(loop, &ready);
  lg_entry *first = index ? NULL : with_ticket(&ready, lg_job_ticket(loop, offered));
  LG_ASSERT(index || first);
  if (first) {
    lg_entry moved = *first;
    memmove(ready.items + 1, ready.items, (size_t)(first - ready.items) * sizeof moved);
    ready.items[0] = moved;
    index = lg_policy_ask(loop, LG_POLICY_LOOP, &ready);
  }
  uint32_t ticket = index >= 0 && first ? ready.items[index].ticket : 0;
  lg_entries_free(loop, &ready);
  return index < 0 ? lg_stop_run(loop, (int)index) : take(loop, ticket, index == 0);
}

lg_job *lg_policy_next(lg_loop *loop) {
  if (loop->steering.wanted) return take(loop, loop->steering.wanted, false);
  /* While its job is passed over, the host's turn stands still. I/O must come in all the same. */
  if (loop->steering.has_departed) {
    loop->steering.has_departed = false;
    lg_job *stop = lg_wait(loop, 0);
    if (stop) return stop;
    if (loop->chooser.planned) loop->outside->poll_more(loop);
  }
  lg_job *job = loop->host->next(loop);
  if (lg_is_stop(loop, job) || (job->flags & LG_JOB_HIDDEN)) return job;
  return loop->host->give_back(loop, job) ? choose(loop, job) : job;
}

int lg_loop_step_to(lg_loop *loop, uint32_t ticket, lg_entries *ran) {
  *ran = (lg_entries){0};
  int status = loop->host->take ? lg_check(loop) : LG_EHOST;
  if (status || loop->running || !ticket)
    return status ? status : ticket ? LG_ERUNNING : LG_EPOLICY;
  bool was_steered = loop->is_steered;
  loop->is_steered = true;
  loop->steering.wanted = ticket;
  status = lg_loop_step(loop, ran);
  loop->steering.wanted = 0;
  loop->is_steered = was_steered;
  return status;
}
