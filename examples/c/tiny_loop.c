/* Node's event loop in miniature: ticks, microtasks, timers and immediates, on a clock that jumps.
 * It needs no library. Start reading at run_loop().   cc tiny_loop.c -o tiny_loop && ./tiny_loop */
/* clang-format off */
#include <stdio.h>
#include <stdlib.h>

enum { MAX_DELAY = 1000 };
typedef void callback(void *data);
typedef struct job { callback *fn; void *data; long due; struct job *next; } job;
typedef struct queue { job *first, *last; long ticket; } queue;

static queue ticks, microtasks, immediates;
static queue timers[MAX_DELAY + 1]; /* One queue for each delay, so each is sorted by itself. */
static long now, tickets;           /* When two timer queues tie, the lower ticket goes first. */

static void push(queue *to, callback *fn, void *data, long due) {
  job *added = malloc(sizeof *added);
  if (!added) abort();
  *added = (job){fn, data, due, NULL};
  if (to->first) to->last->next = added;
  else to->first = added;
  to->last = added;
}

static void run_first(queue *from) {
  job taken = *from->first;
  free(from->first);
  from->first = taken.next;
  taken.fn(taken.data);
}

/* ---- What a program calls ---- */
static void next_tick(callback *fn, void *data) { push(&ticks, fn, data, 0); }
static void queue_microtask(callback *fn, void *data) { push(&microtasks, fn, data, 0); }
static void set_immediate(callback *fn, void *data) { push(&immediates, fn, data, 0); }
static void set_timeout(callback *fn, void *data, int delay) {
  if (delay > MAX_DELAY) abort();
  if (delay < 1) delay = 1; /* In Node, a delay of 0 means 1 ms. */
  if (!timers[delay].first) timers[delay].ticket = ++tickets;
  push(&timers[delay], fn, data, now + delay);
}

/* ---- The loop ---- */
/* After every callback: all the ticks, then all the microtasks, until neither is left. */
static void drain(void) {
  while (ticks.first || microtasks.first) {
    while (ticks.first) run_first(&ticks);
    while (microtasks.first) run_first(&microtasks);
  }
}

static queue *soonest_timers(void) {
  queue *best = NULL;
  for (queue *one = timers; one <= timers + MAX_DELAY; one++) {
    if (!one->first) continue;
    long lead = best ? best->first->due - one->first->due : 1;
    if (lead > 0 || (lead == 0 && one->ticket < best->ticket)) best = one;
  }
  return best;
}

static void timers_phase(void) {
  for (queue *next; (next = soonest_timers()) && next->first->due <= now; drain()) {
    run_first(next);
    if (next->first && next->first->due > now) next->ticket = ++tickets; /* It lines up again. */
  }
}

/* Node waits for I/O here. We have none, so we only skip ahead to the next timer. */
static void poll_phase(void) {
  if (!immediates.first) now = soonest_timers()->first->due;
}

static void check_phase(void) {
  queue batch = immediates; /* An immediate that is set from now on waits for the next turn. */
  for (immediates.first = NULL; batch.first; drain()) run_first(&batch);
}

static void run_loop(void) {
  drain(); /* The script has just ended. */
  while (immediates.first || soonest_timers()) {
    poll_phase();
    check_phase();
    timers_phase();
  }
}

static void say(void *word) { puts(word); }

int main(void) {
  set_timeout(say, "timeout", 10);
  set_immediate(say, "immediate");
  queue_microtask(say, "microtask");
  next_tick(say, "tick");
  say("script");
  run_loop();
  return 0;
}
