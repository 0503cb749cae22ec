/* How the core and the hosts reach what lies outside a loop: I/O, and the loops of workers.
 * assemble.c fills in the table. None of these runs a callback: they hand jobs to the host. */
#ifndef LG_OUTSIDE_H
#define LG_OUTSIDE_H

#include "loopglass.h"

typedef struct lg_outside {
  /* I/O. io/io.h describes each of these. */
  int (*poll)(lg_loop *loop, int64_t until_ns);
  void (*poll_more)(lg_loop *loop);
  int64_t (*next_ns)(lg_loop *loop);
  bool (*by_chance)(const lg_loop *loop, const lg_job *job);

  /* Workers, for a loop whose `notices` are not empty. workers/peer.h describes it. */
  bool (*queue_notices)(lg_loop *loop);

  /* Simulated workers, for a loop that has a `member`. workers/timeline.h describes these. */
  int (*wait_for_others)(lg_loop *loop, bool sleeps, int64_t *until_ns);
  int (*receive)(lg_loop *loop);
  int (*reach)(lg_loop *loop, int64_t until_ns);
} lg_outside;

#endif
