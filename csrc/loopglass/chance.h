/* The free choices of a virtual loop. This is a part of loopglass.h: include that. */
#ifndef LOOPGLASS_CHANCE_H
#define LOOPGLASS_CHANCE_H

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
} lg_choice_kind;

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
  bool seeded; /* choose at random once the replay is used up */
  uint64_t seed;
  uint32_t jitter_ms;      /* how much time may slip, in all */
  uint32_t expected_slips; /* random slips spread over about this many choices; 0 if unknown */
} lg_plan;

int lg_loop_plan(lg_loop *loop, const lg_plan *plan);
/* The choices made since lg_loop_plan; valid until the loop is next used. */
const lg_choice *lg_loop_choices(const lg_loop *loop, size_t *count);

#endif
