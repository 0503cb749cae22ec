#include "base/array.h"
#include "core/host.h"

/* SplitMix64: the same seed must give the same schedule on every platform. */
static uint64_t next_bits(uint64_t *state) {
  uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
  return bits ^ (bits >> 31);
}

static uint64_t next_random(lg_chooser *chooser) { return next_bits(&chooser->random_state); }

/* The option that the replay has for this choice, or 0. */
static uint32_t replayed(lg_chooser *chooser, lg_choice_kind kind, uint32_t options) {
  if (chooser->replayed == chooser->replay_count) return 0;
  const lg_departure *next = &chooser->replay[chooser->replayed];
  /* The caller sees a plan that doesn't fit in lg_loop_choices. */
  if (next->kind != kind || next->ordinal != chooser->ordinals[kind] || next->taken >= options) {
    return 0;
  }
  chooser->replayed++;
  return next->taken;
}

static bool is_random(const lg_chooser *chooser) {
  return chooser->seeded && chooser->replayed == chooser->replay_count;
}

static uint32_t pick(lg_chooser *chooser, lg_choice_kind kind, uint32_t options) {
  if (is_random(chooser)) return (uint32_t)(next_random(chooser) % options);
  return replayed(chooser, kind, options);
}

static uint32_t mixed(uint32_t history, uint64_t value) {
  uint64_t bits = (history ^ value) * UINT64_C(0x9e3779b97f4a7c15);
  return (uint32_t)(bits >> 32) + 1;
}

static uint32_t note(lg_loop *loop, lg_choice_kind kind, uint32_t options, uint32_t taken) {
  lg_chooser *chooser = &loop->chooser;
  lg_choice *choices =
      lg_array_reserve(chooser->choices, chooser->count, &chooser->capacity, sizeof *choices);
  if (!choices) {
    loop->pending_stop = -ENOMEM;
    return 0;
  }
  chooser->choices = choices;
  uint32_t ordinal = chooser->ordinals[kind]++;
  chooser->history = mixed(mixed(chooser->history, options), loop->steps);
  choices[chooser->count++] =
      (lg_choice){kind, ordinal, taken, options, loop->recorder.count, chooser->history};
  lg_record(loop, (lg_event){.kind = LG_EVENT_CHOICE,
                             .id = ordinal,
                             .code = (uint8_t)kind,
                             .group = options,
                             .detail = taken});
  return taken;
}

uint32_t lg_choose(lg_loop *loop, lg_choice_kind kind, uint32_t options) {
  lg_chooser *chooser = &loop->chooser;
  if (options < 2 || !chooser->planned) return 0;
  LG_ASSERT((int)kind < LG_MAX_CHOICE_KINDS);
  return note(loop, kind, options, pick(chooser, kind, options));
}

bool lg_chooses_lateness(const lg_chooser *chooser) {
  return (chooser->seeded || chooser->late_count) && chooser->replayed >= chooser->completions_end;
}

static uint64_t scrambled(uint64_t value) { return next_bits(&value); }

uint32_t lg_name_after(uint32_t parent, uint32_t nth) {
  return (uint32_t)scrambled((uint64_t)parent << 32 | nth);
}

static int by_ordinal(const void *first, const void *second) {
  uint32_t one = ((const lg_departure *)first)->ordinal;
  uint32_t other = ((const lg_departure *)second)->ordinal;
  return (one > other) - (one < other);
}

uint32_t lg_choose_lateness(lg_loop *loop, uint32_t name, bool is_ready_work) {
  /* I/O is far slower than code, so ready work is late in few runs. loopglass/experiments/
   * coverage.py has that share too. A name is kept short: two that clash are just equally late. */
  enum { WORK_IS_LATE_ONCE_IN = 4, SHORT = 999999 };
  lg_chooser *chooser = &loop->chooser;
  lg_departure key = {.ordinal = name % SHORT};
  const lg_departure *planned = chooser->late_count
                                    ? bsearch(&key, chooser->replay + chooser->replay_count,
                                              chooser->late_count, sizeof key, by_ordinal)
                                    : NULL;
  uint64_t series = scrambled(chooser->seed);
  bool is_drawn = chooser->seeded && (!is_ready_work || series % WORK_IS_LATE_ONCE_IN == 0);
  uint32_t lateness = is_drawn ? 1 + (uint32_t)(scrambled(series + key.ordinal) % SHORT) : 0;
  if (planned) lateness = planned->taken;
  chooser->ordinals[LG_CHOICE_LATE] = key.ordinal;
  return lateness ? note(loop, LG_CHOICE_LATE, 1, lateness) : 0;
}

/* How many milliseconds slip by at this clock reading of a random run. A fair coin would spend all
 * the jitter on the first few readings. So each of the expected readings is equally likely to get
 * it, and if their number is unknown, each is less likely than the one before. */
static uint32_t random_slip(lg_chooser *chooser) {
  uint64_t seen = chooser->offered_slips++;
  uint64_t one_in = seen < chooser->expected_slips ? chooser->expected_slips - seen + 1 : seen + 4;
  if (next_random(chooser) % one_in >= (chooser->jitter_ms > 1 ? 2 : 1)) return 0;
  return 1 + (uint32_t)(next_random(chooser) % chooser->jitter_ms);
}

uint32_t lg_choose_slip(lg_loop *loop, lg_choice_kind kind, int64_t least_ms) {
  lg_chooser *chooser = &loop->chooser;
  bool offered = chooser->jitter_ms && chooser->jitter_ms >= least_ms;
  uint32_t taken = offered && is_random(chooser) ? random_slip(chooser)
                                                 : replayed(chooser, kind, LG_MAX_JITTER_MS + 1);
  if (!offered && !taken) {
    /* Each one counts, so that a schedule means the same under any jitter. */
    chooser->ordinals[kind]++;
    return 0;
  }
  uint32_t most_ms = taken > chooser->jitter_ms ? taken : chooser->jitter_ms;
  chooser->jitter_ms = most_ms - taken;
  return note(loop, kind, most_ms + 1, taken);
}

void lg_note_policy(lg_loop *loop, lg_choice_kind kind, uint32_t taken) {
  if (loop->chooser.planned) note(loop, kind, 1, taken);
}

uint32_t lg_replay_policy(lg_loop *loop, lg_choice_kind kind, uint32_t options) {
  return options < 2 ? 0 : note(loop, kind, 1, replayed(&loop->chooser, kind, options));
}

uint32_t lg_choose_cost(lg_loop *loop, lg_cost_kind kind) {
  lg_chooser *chooser = &loop->chooser;
  if (!chooser->planned || chooser->has_chosen_cost[kind]) return chooser->cost_percents[kind];
  chooser->has_chosen_cost[kind] = true;
  lg_percent_range range = lg_cost_range(kind);
  chooser->ordinals[LG_CHOICE_COST] = kind;
  uint32_t taken = 0;
  if (!is_random(chooser)) {
    taken = replayed(chooser, LG_CHOICE_COST, range.most + 1);
  } else if (next_random(chooser) % 2) {
    taken = range.least + (uint32_t)(next_random(chooser) % (range.most - range.least + 1));
  }
  return chooser->cost_percents[kind] = note(loop, LG_CHOICE_COST, 1, taken);
}

double lg_random(lg_loop *loop) {
  enum {
    SERIES_COUNT = 1000000000,
    VARIED_NUMBERS = 4,
    LEAST = 1,
    GREATEST = 2,
    FRACTION_BITS = 53
  };
  const double step = 1.0 / (double)(UINT64_C(1) << FRACTION_BITS);
  lg_chooser *chooser = &loop->chooser;
  /* A schedule names a whole series of numbers with one choice, so that it stays short. */
  if (chooser->planned && !chooser->ordinals[LG_CHOICE_RANDOM]) {
    uint32_t series = pick(chooser, LG_CHOICE_RANDOM, SERIES_COUNT);
    chooser->program_random_state = note(loop, LG_CHOICE_RANDOM, 1, series);
  }
  uint64_t bits = next_bits(&chooser->program_random_state);
  if (chooser->planned && chooser->ordinals[LG_CHOICE_RANDOM] <= VARIED_NUMBERS) {
    uint32_t taken = replayed(chooser, LG_CHOICE_RANDOM, GREATEST + 1);
    taken = note(loop, LG_CHOICE_RANDOM, GREATEST + 1, taken);
    if (taken) bits = taken == LEAST ? 0 : UINT64_MAX;
  }
  return (double)(bits >> (64 - FRACTION_BITS)) * step;
}

void lg_chooser_drop_spare(lg_chooser *chooser) {
  for (size_t i = 0; i < chooser->spare_count; i++) {
    chooser->choices[chooser->spare_from + i].options--;
  }
  chooser->spare_count = 0;
}

void lg_chooser_destroy(lg_chooser *chooser) {
  free(chooser->replay);
  free(chooser->choices);
  *chooser = (lg_chooser){0};
}

int lg_loop_plan(lg_loop *loop, const lg_plan *plan) {
  int status = lg_check(loop);
  if (status) return status;
  if (!loop->clock.is_virtual || plan->jitter_ms > LG_MAX_JITTER_MS) return -EINVAL;
  lg_departure *replay = NULL;
  if (plan->replay_count) {
    replay = calloc(plan->replay_count, sizeof *replay);
    if (!replay) return -ENOMEM;
  }
  bool *replays = loop->steering.replays;
  size_t count = 0;
  size_t late_count = 0;
  size_t completions_end = 0;
  for (size_t i = 0; i < plan->replay_count; i++) {
    lg_choice_kind kind = plan->replay[i].kind;
    replay[kind == LG_CHOICE_LATE ? plan->replay_count - ++late_count : count++] = plan->replay[i];
    if (kind == LG_CHOICE_COMPLETION) completions_end = count;
    replays[LG_POLICY_LOOP] |= kind == LG_CHOICE_POLICY && loop->host->take;
    replays[LG_POLICY_POOL] |= kind == LG_CHOICE_POOL;
  }
  if (late_count) qsort(replay + count, late_count, sizeof *replay, by_ordinal);
  loop->is_steered |= replays[LG_POLICY_LOOP];
  lg_chooser_destroy(&loop->chooser);
  loop->chooser = (lg_chooser){.planned = true,
                               .seeded = plan->seeded,
                               .seed = plan->seed,
                               .random_state = plan->seed,
                               .jitter_ms = plan->jitter_ms,
                               .expected_slips = plan->expected_slips,
                               .replay = replay,
                               .replay_count = count,
                               .completions_end = completions_end,
                               .late_count = late_count};
  return 0;
}

const lg_choice *lg_loop_choices(const lg_loop *loop, size_t *count) {
  *count = loop->chooser.count;
  return loop->chooser.choices;
}
