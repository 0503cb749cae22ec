#include "core/loop.h"
#include "core/outside.h"

int64_t lg_now_ns(lg_loop *loop) { return lg_clock_now(&loop->clock); }

void lg_clock_advance(lg_loop *loop, int64_t until_ns) {
  loop->clock.now_ns = later(loop->clock.now_ns, until_ns);
}

int lg_clock_spend(lg_loop *loop, int64_t duration_ns) {
  lg_clock *clock = &loop->clock;
  int64_t until_ns = clock->now_ns + duration_ns;
  if (until_ns + (clock->work_ns ? *clock->work_ns : 0) > LG_MAX_TIME_NS) return -EOVERFLOW;
  if (clock->work_ns) {
    *clock->work_ns += duration_ns;
    return 0;
  }
  int status = loop->member ? loop->outside->reach(loop, until_ns) : 0;
  if (!status) lg_clock_advance(loop, until_ns);
  return status;
}

int64_t lg_clock_run_aside(lg_loop *loop, void (*run)(void *), void *argument) {
  int64_t spent_ns = 0;
  loop->clock.work_ns = &spent_ns;
  run(argument);
  loop->clock.work_ns = NULL;
  return spent_ns;
}

void lg_clock_allow_slack(lg_loop *loop, int64_t until_ns) {
  loop->clock.slack_from_ns = loop->clock.now_ns;
  loop->clock.slack_until_ns = until_ns;
}

/* ---- Costs ---- */

void lg_loop_set_costs(lg_loop *loop, lg_costs costs) {
  loop->clock.costs = loop->clock.is_virtual ? costs : LG_COSTS_NONE;
  for (int kind = 0; kind < LG_COST_KINDS; kind++) {
    bool is_usual = costs == LG_COSTS_USUAL && kind != LG_COST_PAGE_LOAD;
    loop->clock.accounts[kind].percent = is_usual ? LG_USUAL_PERCENT : 0;
  }
}

lg_costs lg_loop_costs(const lg_loop *loop) { return loop->clock.costs; }

/* docs/ordering.md has the measurements behind these. */
lg_percent_range lg_cost_range(lg_cost_kind kind) {
  static const lg_percent_range ranges[LG_COST_KINDS] = {
      [LG_COST_FIRST_PRINT] = {10, 250}, [LG_COST_PRINT] = {10, 400},
      [LG_COST_COMPUTATION] = {20, 400}, [LG_COST_SETUP] = {10, 400},
      [LG_COST_PAGE_LOAD] = {10, 500},
  };
  return (unsigned)kind < LG_COST_KINDS ? ranges[kind] : (lg_percent_range){0};
}

int lg_charge(lg_loop *loop, lg_cost_kind kind, double usual_ms) {
  /* Small costs are saved up to this much, so that they fill neither a recording nor a search. */
  const int64_t notable_ns = LG_NS_PER_MS / 4;
  lg_clock *clock = &loop->clock;
  if ((unsigned)kind >= LG_COST_KINDS || !(usual_ms >= 0)) return -EINVAL;
  bool is_free = clock->costs != LG_COSTS_USUAL && !(clock->costs && loop->chooser.planned);
  if (is_free || loop->closed) return 0;
  int status = lg_check(loop);
  if (status) return status;
  lg_cost_account *account = &clock->accounts[kind];
  double most_ms = usual_ms * lg_cost_range(kind).most / LG_USUAL_PERCENT;
  if (most_ms > (double)LG_MAX_TIME_MS) return -EOVERFLOW;
  if (!clock->work_ns) account->unrecorded_ns += lg_ns_from_ms(usual_ms);
  bool is_notable = account->unrecorded_ns >= notable_ns;
  uint32_t chosen = is_notable ? lg_choose_cost(loop, kind) : 0;
  if (chosen) account->percent = chosen;
  bool keeps_slack = clock->slack_from_ns == clock->now_ns;
  int64_t cost_ns = lg_ns_from_ms(usual_ms * account->percent / LG_USUAL_PERCENT);
  if (cost_ns && (status = lg_clock_spend(loop, cost_ns))) return status;
  if (keeps_slack) clock->slack_from_ns = clock->now_ns;
  if (!is_notable) return 0;
  lg_record(loop, (lg_event){.kind = LG_EVENT_COST,
                             .id = loop->recorder.running,
                             .code = (uint8_t)kind,
                             .group = account->percent,
                             .detail = account->unrecorded_ns});
  account->unrecorded_ns = 0;
  return 0;
}

/* ---- Readings ---- */

int64_t lg_tell_time_ns(lg_loop *loop) {
  loop->chooser.quiet_row.timers_started = 0;
  return lg_clock_now(&loop->clock) + (loop->clock.work_ns ? *loop->clock.work_ns : 0);
}

static int64_t read_clock(lg_loop *loop, int64_t due_ns, bool starts_timer) {
  lg_clock *clock = &loop->clock;
  if (loop->chooser.planned) {
    int64_t least_ms = (due_ns - clock->now_ns - 1) / LG_NS_PER_MS + 1;
    if (lg_slip_is_repeat(loop, &loop->chooser.quiet_row, starts_timer)) least_ms = INT64_MAX;
    clock->now_ns += lg_choose_slip(loop, LG_CHOICE_SLIP, least_ms) * LG_NS_PER_MS;
  }
  return lg_clock_now(clock);
}

int64_t lg_clock_read_for(lg_loop *loop, int64_t due_ns) { return read_clock(loop, due_ns, false); }

int64_t lg_clock_read(lg_loop *loop) { return read_clock(loop, 0, true); }

void lg_clock_sleep_until(lg_loop *loop, int64_t until_ns) {
  lg_clock *clock = &loop->clock;
  while (clock->now_ns < until_ns && lg_clock_now(clock) < until_ns) {
    loop->binding.before_wait(loop);
    lg_sleep_ns(until_ns - clock->now_ns);
    loop->binding.after_wait(loop);
  }
}
