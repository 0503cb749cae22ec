/* For a language that has promises of its own. This is a part of loopglass.h: include that.
 *
 * The language keeps each promise's state and hands every job to the loop, which is the line that
 * ECMA-262 draws with HostEnqueuePromiseJob and HostPromiseRejectionTracker. */
#ifndef LOOPGLASS_LANGUAGE_H
#define LOOPGLASS_LANGUAGE_H

/* What the running job hands down to the jobs that it sets up, such as a page task's priority.
 * Read it when a handler is attached, and give it back when that handler's job is queued. */
uint8_t lg_loop_inheritance(const lg_loop *loop);
/* The same, for a coroutine that the running job resumed, and that awaits a fulfilled value. */
uint8_t lg_loop_resumed_inheritance(const lg_loop *loop);
/* Queues a microtask that shows with this role, from LG_ROLE_FULFILLED to LG_ROLE_RESTORE. */
int lg_queue_promise_job(lg_loop *loop, lg_role role, uint8_t inheritance, lg_callback callback);

/* To have a rejection tracked, reject an lg_promise that stands for the language's own, and call
 * this when that gets its first handler. The loop lets go of a stand-in once it is reported: a
 * new, pending promise then takes its place here. */
int lg_promise_mark_handled(lg_promise *promise);
/* False for a stand-in that the loop let go of without a report, as Node does with those behind
 * one whose listener threw. Its first handler is then no event. */
bool lg_promise_is_reported(const lg_promise *promise);

/* Calls the callback at the moment when the promise is settled, or now if it is, and not in a job.
 * So a language's promise can follow one of the core's with no tick in between. It counts as a
 * handler. Its result is dropped, except that LG_ABORT stops the run. */
int lg_promise_observe(lg_promise *promise, lg_callback callback);

#endif
