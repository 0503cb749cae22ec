/* What the rest of a loop needs from I/O, which hands jobs to the host and runs none itself.
 * To read this folder, start with backend.h, and then file.c or stream.h. */
#ifndef LG_IO_H
#define LG_IO_H

#include "core/job.h"

/* Queues what has completed. If nothing has, first waits until something does, the mailbox is
 * woken, a signal arrives or the clock reaches until_ns (0 means no waiting). The virtual clock
 * jumps instead, and stays where it is if nothing can happen before LG_NEVER. */
int lg_io_poll(lg_loop *loop, int64_t until_ns);
/* A host's poll phase has run every job that it was given. The simulation decides only now whether
 * more come in it, because that is a choice only if those jobs started something to race with. */
void lg_io_poll_more(lg_loop *loop);
/* Returns when the next simulated completion may come, or LG_NEVER. */
int64_t lg_io_next_ns(lg_loop *loop);
/* Whether I/O could as well have put another job before this one. */
bool lg_io_by_chance(const lg_loop *loop, const lg_job *job);
int lg_io_visit(lg_loop *loop, lg_visitor visit, void *state);
/* This may be called twice, from any thread, and in a forked child. Work that the pool has started
 * is waited for, or left to end by itself. */
void lg_io_close(lg_loop *loop, bool waits_for_work);
void lg_io_free(lg_loop *loop);

#endif
