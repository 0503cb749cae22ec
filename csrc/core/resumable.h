/* A host's turn has to pause at every job, so that the scheduler can run that job and a caller can
 * step. These macros let it read like a plain loop all the same, much as `yield` does in Python.
 *
 * A resumable function returns a job in order to pause, and NULL once it has reached its end. Its
 * bookmark is an int, 0 at first, that says where the next call goes on. Local variables don't
 * survive a pause, and no `switch` may enclose one. */
#ifndef LG_RESUMABLE_H
#define LG_RESUMABLE_H

/* clang-format off */
/* The first and the last statement of a resumable function. */
#define LG_RESUME(bookmark) \
  int *const lg_bookmark = &(bookmark); lg_job *lg_next = NULL; switch (*lg_bookmark) { default:
#define LG_END } *lg_bookmark = 0; return NULL

/* Has the job run, if it is not NULL, and then goes on. */
#define LG_RUN(job) \
  do { if ((lg_next = (job))) { *lg_bookmark = __LINE__; return lg_next; } \
       if (0) { case __LINE__:; } } while (0)

/* Repeats the call, and has each job that it gives run, until it gives NULL. */
#define LG_RUN_ALL(call) \
  do { if (0) { case __LINE__:; } \
       if ((lg_next = (call))) { *lg_bookmark = __LINE__; return lg_next; } } while (0)
/* clang-format on */

#endif
