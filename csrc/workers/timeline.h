/* Simulated workers. A timeline is the virtual time that a program's loops share, and each loop is
 * a member of it. One member at a time is the runner. It gives way wherever its clock is about to
 * pass another's, so no note is ever due in the past.
 *
 * The first loop is the hub: while a worker is the runner, the first loop runs that worker's stack,
 * and a worker that gives way pauses its stack, which goes back to the first loop. */
#ifndef LG_TIMELINE_H
#define LG_TIMELINE_H

#include "workers/peer.h"

/* Lets the other loops do all that comes before until_ns, as this one is busy until then. */
int lg_timeline_reach(lg_loop *loop, int64_t until_ns);
/* Likewise before a poll that sleeps until *until_ns, or not at all. It brings that time forward
 * if a note arrives first. */
int lg_timeline_sleep(lg_loop *loop, bool sleeps, int64_t *until_ns);
/* After the poll, this receives the notes that are due. */
int lg_timeline_deliver(lg_loop *loop);
/* The loop is closed, and has no peers left. */
void lg_timeline_leave(lg_loop *loop);

#endif
