/* The asyncio host: the rules of CPython's event loop. Start with turn.c.
 *
 * turn.c      the loop, and its one ready queue
 * timers.c    the heap of timers
 * script.c    code that runs the loop from outside
 * snapshot.c  the order in which pending jobs will run, and which steps raced
 *
 * A job's host_state is the lg_reason for which it joined the ready queue. */
#ifndef LG_HOST_ASYNCIO_H
#define LG_HOST_ASYNCIO_H

#include "core/resumable.h"
#include "core/scheduler.h"

typedef enum asyncio_list {
  ASYNCIO_THIS_TURN, /* the front of the ready queue: what was in it when the turn began */
  ASYNCIO_READY,     /* the rest of it */
  ASYNCIO_TIMERS,    /* oldest first; the heap has their order */
  ASYNCIO_POLLING,   /* hidden jobs that finish a poll, by queueing what it found */
  ASYNCIO_LIST_COUNT,
} asyncio_list;

/* Added to a timer's host_state if another could have come first. */
enum { ASYNCIO_BY_CHANCE = 128 };

/* A place in the heap. The job's heap_index is the index of its place. */
typedef struct asyncio_timer {
  int64_t due_ns;
  uint64_t reading;
  lg_job *job; /* NULL once cancelled */
} asyncio_timer;

typedef struct asyncio_state {
  lg_link lists[ASYNCIO_LIST_COUNT];
  int bookmark; /* see core/resumable.h */
  bool stopping, in_script;

  asyncio_timer *timers;
  size_t timer_count, timer_capacity, cancelled_count;

  /* On the virtual clock: how many turns in a row have not slept, and how many ran timers. */
  uint32_t busy_turns, busy_timer_turns;
} asyncio_state;

extern const lg_host lg_asyncio_host;

static inline asyncio_state *asyncio_of(const lg_loop *loop) { return lg_host_state(loop); }

static inline bool asyncio_has(const asyncio_state *state, asyncio_list list) {
  return !lg_list_empty(&state->lists[list]);
}

static inline int asyncio_check(const lg_loop *loop) {
  if (loop->host != &lg_asyncio_host) return LG_EHOST;
  return loop->closed ? LG_ECLOSED : 0;
}

/* timers.c */
void lg_asyncio_drop_cancelled(asyncio_state *state);
void lg_asyncio_queue_due_timers(lg_loop *loop, asyncio_state *state);
int64_t lg_asyncio_first_timer_ns(lg_loop *loop);
int64_t lg_asyncio_next_due_ns(lg_loop *loop, int64_t after_ns);

/* snapshot.c */
uint32_t lg_asyncio_group_of(lg_loop *loop, const lg_job *job);
int lg_asyncio_snapshot(lg_loop *loop, lg_entries *entries, int64_t now_ns);
int lg_asyncio_recall(const lg_replay *replay, uint32_t count, lg_entries *entries, int64_t now_ns);
bool lg_asyncio_begins_turn(const lg_step *step, lg_phase last_phase, bool repeats);
bool lg_asyncio_could_swap(const lg_event *events, const lg_step *task, const lg_step *rival);

#endif
