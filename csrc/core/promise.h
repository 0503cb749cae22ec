/* The promise state machine, as the rest of the core sees it. */
#ifndef LG_PROMISE_H
#define LG_PROMISE_H

#include "core/job.h"

enum { LG_PROMISE_HANDLED = 1, LG_PROMISE_REPORTED = 2, LG_PROMISE_WATCHED = 4 };

/* Takes an LG_VALUE or an LG_THROW. Does nothing to a promise that is settled. */
int lg_promise_settle(lg_promise *promise, lg_result outcome);
/* Queues the reaction once the promise is settled. Takes it, even on failure. */
int lg_promise_subscribe(lg_promise *promise, lg_job *reaction);
/* Runs a job that has a promise to resolve. Gives LG_ABORT or an empty LG_VALUE. */
lg_result lg_reaction_run(lg_loop *loop, lg_job *job, lg_result input);

int lg_gather_count(lg_promise *result, uint32_t index, lg_result input);
int lg_gather_visit(const struct lg_gather *gather, lg_visitor visit, void *state);
void lg_gather_dispose(lg_promise *result);

#endif
