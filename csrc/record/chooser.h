/* The one source of chance. */
#ifndef LG_CHOOSER_H
#define LG_CHOOSER_H

#include "loopglass.h"

typedef struct lg_chooser {
  bool planned, seeded;
  uint64_t random_state;
  uint32_t jitter_ms; /* what is left of it */
  uint32_t *replay;
  size_t replay_count;
  lg_choice *choices;
  size_t count, capacity;
} lg_chooser;

/* Picks one of `options`. Option 0 must be the plainest: it is taken when there is no plan. */
uint32_t lg_choose(lg_loop *loop, lg_choice_kind kind, uint32_t options);
void lg_chooser_destroy(lg_chooser *chooser);

#endif
