/* What the scheduler needs from I/O. Back ends queue jobs with host->deliver, and run none. */
#ifndef LG_IO_H
#define LG_IO_H

#include "loopglass.h"

int lg_io_open(lg_loop *loop, const lg_options *options);
/* Queues what has completed. If nothing has, first waits until something does, the mailbox is
 * woken, a signal arrives or the clock reaches until_ns (0 means no waiting). The virtual clock
 * jumps instead, and stays where it is if nothing can happen before LG_NEVER. */
int lg_io_poll(lg_loop *loop, int64_t until_ns);
int lg_io_visit(lg_loop *loop, lg_visitor visit, void *state);
/* May be called twice, from any thread, and in a forked child. */
void lg_io_close(lg_loop *loop);

#endif
