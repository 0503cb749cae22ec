#include <string.h>

#include "base/array.h"
#include "core/loop.h"

/* SplitMix64: the same seed must give the same schedule on every platform. */
static uint64_t next_random(lg_chooser *chooser) {
  uint64_t bits = chooser->random_state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
  return bits ^ (bits >> 31);
}

static uint32_t pick(lg_chooser *chooser, uint32_t options) {
  if (chooser->count < chooser->replay_count) {
    uint32_t wanted = chooser->replay[chooser->count];
    /* The caller sees a plan that doesn't fit in lg_loop_choices. */
    return wanted < options ? wanted : 0;
  }
  return chooser->seeded ? (uint32_t)(next_random(chooser) % options) : 0;
}

uint32_t lg_choose(lg_loop *loop, lg_choice_kind kind, uint32_t options) {
  lg_chooser *chooser = &loop->chooser;
  if (options < 2 || !chooser->planned) return 0;
  lg_choice *choices =
      lg_array_reserve(chooser->choices, chooser->count, &chooser->capacity, sizeof *choices);
  if (!choices) {
    loop->pending_stop = -ENOMEM;
    return 0;
  }
  chooser->choices = choices;
  uint32_t taken = pick(chooser, options);
  choices[chooser->count++] = (lg_choice){taken, options, kind, loop->steps};
  lg_record(loop,
            (lg_event){
                .kind = LG_EVENT_CHOICE, .code = (uint8_t)kind, .group = options, .detail = taken});
  return taken;
}

void lg_chooser_destroy(lg_chooser *chooser) {
  free(chooser->replay);
  free(chooser->choices);
  *chooser = (lg_chooser){0};
}

int lg_loop_plan(lg_loop *loop, const lg_plan *plan) {
  int status = lg_check(loop);
  if (status) return status;
  if (!loop->clock.is_virtual) return -EINVAL;
  uint32_t *replay = NULL;
  if (plan->replay_count) {
    replay = calloc(plan->replay_count, sizeof *replay);
    if (!replay) return -ENOMEM;
    memcpy(replay, plan->replay, plan->replay_count * sizeof *replay);
  }
  lg_chooser_destroy(&loop->chooser);
  loop->chooser = (lg_chooser){.planned = true,
                               .seeded = plan->seeded,
                               .random_state = plan->seed,
                               .jitter_ms = plan->jitter_ms,
                               .replay = replay,
                               .replay_count = plan->replay_count};
  return 0;
}

const lg_choice *lg_loop_choices(const lg_loop *loop, size_t *count) {
  *count = loop->chooser.count;
  return loop->chooser.choices;
}
