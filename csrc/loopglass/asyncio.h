/* The asyncio host. This is a part of loopglass.h: include that.
 *
 * asyncio lets a loop change threads, so these calls don't check the thread. The caller must see to
 * it that no two overlap, as Python's global lock does. On another host they give LG_EHOST. */
#ifndef LOOPGLASS_ASYNCIO_H
#define LOOPGLASS_ASYNCIO_H

/* `job` is for lg_call_cancel, and is good until the callback starts or is cancelled. */
int lg_call_soon(lg_loop *loop, const lg_callback *callback, lg_job **job);
/* `reading` numbers the reading of the clock that due_ns came from. A virtual clock stands still
 * between two readings, so this says which of two equal times a real one would have made later.
 * A timer past the end of the clock never runs. */
int lg_call_at(lg_loop *loop, int64_t due_ns, uint64_t reading, const lg_callback *callback,
               lg_job **job);
void lg_call_cancel(lg_loop *loop, lg_job *job);
/* A reading of the clock, before which a plan may let time slip. delay_ns is that of the timer
 * which it is for, or -1. */
int64_t lg_asyncio_time_ns(lg_loop *loop, int64_t delay_ns);
/* What the system's monotonic clock read at the loop's time 0. It is 0 on the virtual clock. */
int64_t lg_asyncio_origin_ns(const lg_loop *loop);

/* Whether lg_loop_run gives LG_STOP_DONE at the end of the turn. */
int lg_asyncio_stop(lg_loop *loop, bool stops);
/* Whether a turn would run nothing now. Virtual clock only. */
bool lg_asyncio_is_idle(lg_loop *loop);
/* Drops every call and timer, but no I/O. */
int lg_asyncio_clear(lg_loop *loop);
/* Gives the loop to the calling thread, unless it is running on another. */
int lg_asyncio_adopt(lg_loop *loop);
/* From another thread, after lg_call_soon: ends the loop's sleep. */
void lg_asyncio_wake(lg_loop *loop);

/* A script runs an asyncio loop from outside, and goes on afterwards. These two record a stretch
 * of it as a step. Ending does nothing if none has begun. */
int lg_asyncio_begin_script(lg_loop *loop, lg_callback name);
void lg_asyncio_end_script(lg_loop *loop);
/* Changes the site of the running step. A task gets its name only after it has been queued. */
void lg_asyncio_rename_step(lg_loop *loop, uint32_t site);

/* ---- I/O. These check the thread, and work on any host. ---- */

/* Runs the callback once, as a hidden job, when the descriptor is readable. Real clock only. */
int lg_when_readable(lg_loop *loop, int fd, lg_callback callback);
/* Sends gathered writes and finishes closing streams, for a loop that may not poll again soon. */
void lg_io_flush(lg_loop *loop);
/* Changes how many threads the simulated pool has. */
int lg_simulate_pool_size(lg_loop *loop, uint32_t size);

/* ---- The recording ---- */

/* An LG_MARK_TASK's detail is the task's number times LG_TASK_STATES, plus one of these. */
typedef enum lg_task_state {
  LG_TASK_READY,
  LG_TASK_WAITING,
  LG_TASK_DONE,
  LG_TASK_FAILED,
  LG_TASK_CANCELLED,
} lg_task_state;

#define LG_TASK_STATES 8

#endif
