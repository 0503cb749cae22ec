/* The loop's own events, and the errors and rejections that they report. When each is emitted
 * is the host's decision. */
#ifndef LG_EVENTS_H
#define LG_EVENTS_H

#include "core/job.h"

/* Queues each present listener in LG_LIST_EMITTING. Borrows the input. False if there is none. */
bool lg_emit(lg_loop *loop, lg_loop_event event, lg_result input);
/* The next of those listeners, with the loop's reason set. */
lg_job *lg_next_listener(lg_loop *loop);
/* Takes an error that no listener heard. The first is kept for lg_loop_take_error. */
void lg_fail(lg_loop *loop, void *error);
/* Likewise for a reported promise's reason, except that a later handler takes the failure back. */
void lg_fail_unless_handled(lg_promise *promise);

/* A promise was rejected with no handler: it joins LG_LIST_REJECTED. */
int lg_track_rejection(lg_promise *promise);
/* It got its first handler: it leaves that list, or joins LG_LIST_HANDLED_LATE if reported. */
int lg_track_handled(lg_promise *promise);
/* Moves LG_LIST_REJECTED to LG_LIST_REPORTING, which a later handler does not leave. */
void lg_start_reporting(lg_loop *loop);
/* Takes the first promise, with a reference, from one of those lists. */
lg_promise *lg_pop_tracked(lg_loop *loop, lg_list_name list);

#endif
