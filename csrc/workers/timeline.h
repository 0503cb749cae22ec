/* Virtual loops that talk to each other. One of them has the turn, and the others' threads wait.
 * A loop gives up the turn wherever its clock is about to pass another's, so no note can ever be
 * due in the past. That takes threads, because a clock also moves in the middle of a callback. */
#ifndef LG_TIMELINE_H
#define LG_TIMELINE_H

#include "workers/peer.h"

/* For lg_block: lets the other loops do all that comes before until_ns. */
int lg_timeline_reach(lg_loop *loop, int64_t until_ns);
/* Before a poll that would sleep until *until_ns, or not at all: likewise, but brings that time
 * forward if a note comes first. */
int lg_timeline_sleep(lg_loop *loop, bool sleeps, int64_t *until_ns);
/* After the poll: receives the notes that are due. */
int lg_timeline_deliver(lg_loop *loop);

int lg_timeline_send(lg_peer *peer, lg_note_kind kind, const char *bytes, size_t size);
/* The peer is about to be freed. */
void lg_timeline_part(lg_peer *peer);
/* The loop is closed, and has no peers left. */
void lg_timeline_leave(lg_loop *loop);

#endif
