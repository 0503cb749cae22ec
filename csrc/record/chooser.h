/* The one source of chance. loopglass/chance.h defines "plan", "departure", "slip" and "jitter". */
#ifndef LG_CHOOSER_H
#define LG_CHOOSER_H

#include "loopglass.h"
#include "record/quiet.h"

enum { LG_MAX_CHOICE_KINDS = 14 };

typedef struct lg_chooser {
  bool planned, seeded;
  uint64_t seed, random_state;
  uint64_t program_random_state; /* for lg_random */
  uint32_t jitter_ms;            /* what is left of it */
  uint32_t expected_slips, offered_slips;
  uint32_t ordinals[LG_MAX_CHOICE_KINDS]; /* of the next choice of each kind */
  uint32_t history;
  lg_quiet_row quiet_row;
  bool has_chosen_cost[LG_COST_KINDS];
  uint32_t cost_percents[LG_COST_KINDS];
  lg_departure *replay;
  size_t replay_count, replayed;
  size_t completions_end; /* of the replay's departures of that kind */
  size_t late_count;      /* Those of LG_CHOICE_LATE follow the replay, sorted by name. */
  lg_choice *choices;
  size_t count, capacity;
  /* A choice is "spare" if its last option, holding I/O back, may turn out to change nothing. */
  size_t spare_from, spare_count;
} lg_chooser;

/* Picks one of `options`. Option 0 must be the plainest: it is taken when there is no plan. */
uint32_t lg_choose(lg_loop *loop, lg_choice_kind kind, uint32_t options);
/* Whether I/O is ordered by lg_choose_lateness, and not by choices among the completions. */
bool lg_chooses_lateness(const lg_chooser *chooser);
/* How late the thing of this name is; 0 if it is not. Ask once for each. */
uint32_t lg_choose_lateness(lg_loop *loop, uint32_t name, bool is_ready_work);
/* A name for the parent's nth consequence. */
uint32_t lg_name_after(uint32_t parent, uint32_t nth);
/* How many milliseconds of the jitter slip by here. Less than least_ms would change nothing. */
uint32_t lg_choose_slip(lg_loop *loop, lg_choice_kind kind, int64_t least_ms);
/* The percentage of its usual time that a kind of cost takes, or 0 for the default. It is chosen
 * once, for a loop and its workers. */
uint32_t lg_choose_cost(lg_loop *loop, lg_cost_kind kind);
/* Keeps a policy's choice, so that a plan can replay it. */
void lg_note_policy(lg_loop *loop, lg_choice_kind kind, uint32_t taken);
uint32_t lg_replay_policy(lg_loop *loop, lg_choice_kind kind, uint32_t options);
/* Withdraws the last option of each spare choice, so that a search doesn't try it. */
void lg_chooser_drop_spare(lg_chooser *chooser);
void lg_chooser_destroy(lg_chooser *chooser);

#endif
