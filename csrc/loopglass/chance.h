/* The costs and the free choices of a virtual loop. This is a part of loopglass.h: include that. */
#ifndef LOOPGLASS_CHANCE_H
#define LOOPGLASS_CHANCE_H

/* ---- Costs: what takes time that the program doesn't state ---- */

/* Saved traces and schedules depend on these numbers: only ever append. */
typedef enum lg_cost_kind {
  LG_COST_FIRST_PRINT, /* an engine loads its console when that is first used */
  LG_COST_PRINT,
  LG_COST_COMPUTATION,
  LG_COST_SETUP,     /* Node starts its loop */
  LG_COST_PAGE_LOAD, /* a page may go on loading after its script. Only a plan makes it do so */
} lg_cost_kind;

#define LG_COST_KINDS 5
#define LG_USUAL_PERCENT 100

/* A plan may give each kind of cost one size for the whole run, in percent of the usual. */
typedef enum lg_costs {
  LG_COSTS_NONE,     /* nothing takes time, whatever the plan; a new loop has this */
  LG_COSTS_POSSIBLE, /* nothing takes time unless the plan says so */
  LG_COSTS_USUAL,    /* everything takes its usual time unless the plan says otherwise */
} lg_costs;

typedef struct lg_percent_range {
  uint32_t least, most;
} lg_percent_range;

/* Call it before anything is charged. */
void lg_loop_set_costs(lg_loop *loop, lg_costs costs);
lg_costs lg_loop_costs(const lg_loop *loop);
/* Moves the virtual clock for something that usually takes usual_ms. On the real clock it has
 * taken its time already, so this does nothing. */
int lg_charge(lg_loop *loop, lg_cost_kind kind, double usual_ms);
/* From a fast machine to a slow one. */
lg_percent_range lg_cost_range(lg_cost_kind kind);

/* ---- Choices ----
 * A choice is a point at which a real machine could go more than one way. A "slip" is one of them:
 * whole milliseconds that pass unseen, just before the loop reads its clock. The "jitter" is how
 * many may do so in one run. */

typedef enum lg_choice_kind {
  LG_CHOICE_SLIP,  /* that many milliseconds slip by before a clock reading */
  LG_CHOICE_FRAME, /* 1: the display's beat comes now if it wasn't due, and later if it was */
  LG_CHOICE_INPUT, /* 1: an input that is due this very moment comes just after the next task */
  /* Which of the completions that may come next does, oldest first. Any last option: none yet. */
  LG_CHOICE_COMPLETION,
  LG_CHOICE_LOOP,    /* which of the loops that are due at the same moment goes next */
  LG_CHOICE_ARRIVAL, /* a message to another loop takes that many milliseconds */
  LG_CHOICE_IDLE,    /* 1: an idle period is put off, or begins although it is very short */
  LG_CHOICE_LATENCY, /* a completion is so late that a timer which it sets follows that many more */
  /* The ordinal is an lg_cost_kind, which takes that percentage of its usual time. It lists no
   * options: lg_recording_turning_points finds those that change an order. */
  LG_CHOICE_COST,
  /* Ordinal 0: which series of random numbers. Ordinal n: the nth number is 0 (1), or the
   * greatest possible (2). */
  LG_CHOICE_RANDOM,
  /* Which of the ready entries a policy took. A search is offered no other. */
  LG_CHOICE_POLICY,
  LG_CHOICE_POOL,
  /* The ordinal is a name for some I/O, or for work or a timer that I/O could wait for. It comes
   * after everything that is less late. A seeded plan orders I/O in this way, and so does one with
   * such departures, which may stand in any order. */
  LG_CHOICE_LATE,
} lg_choice_kind;

/* With costs, a further option of LG_CHOICE_FRAME: a page's first frame is over a beat late. */
#define LG_SLOW_FIRST_FRAME 2
#define LG_MAX_JITTER_MS 1000

/* A choice that doesn't take option 0. The ordinal counts the earlier choices of its kind. */
typedef struct lg_departure {
  lg_choice_kind kind;
  uint32_t ordinal, taken;
} lg_departure;

typedef struct lg_choice {
  lg_choice_kind kind;
  uint32_t ordinal, taken, options;
  uint32_t event;   /* how many events had been recorded */
  uint32_t history; /* a hash of the run so far: the same whenever a replay gets here */
} lg_choice;

/* Every free choice on the virtual clock takes option 0, unless a plan says otherwise. */
typedef struct lg_plan {
  const lg_departure *replay; /* in the order in which they come up; copied */
  size_t replay_count;
  bool seeded; /* choose at random where the replay doesn't say */
  uint64_t seed;
  uint32_t jitter_ms;      /* how much time may slip, in all */
  uint32_t expected_slips; /* random slips spread over about this many choices; 0 if unknown */
} lg_plan;

int lg_loop_plan(lg_loop *loop, const lg_plan *plan);
/* The choices made since lg_loop_plan; valid until the loop is next used. */
const lg_choice *lg_loop_choices(const lg_loop *loop, size_t *count);
/* A number from 0 up to but not including 1, which depends on nothing but the plan. */
double lg_random(lg_loop *loop);
/* lg_now_ns, for the program itself to see. A search then tries the slips that it could notice.
 * In simulated work of the pool, it includes the time that the work has spent. */
int64_t lg_tell_time_ns(lg_loop *loop);

#endif
