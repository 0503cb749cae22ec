/* Reading a recording. This is a part of loopglass.h: include that. */
#ifndef LOOPGLASS_RECORDING_H
#define LOOPGLASS_RECORDING_H

/* The codes of LG_EVENT_MARK. Saved traces depend on them: only ever append. */
typedef enum lg_mark {
  LG_MARK_OUTPUT, /* site: the index of a printed line */
  LG_MARK_ERROR,  /* site: the index of an error that no listener heard */
  LG_MARK_CALL,   /* site: the function that is called or resumed */
  LG_MARK_LINE,   /* detail: the line that the innermost function begins */
  LG_MARK_RETURN, /* the innermost function returns, throws or is suspended */
  LG_MARK_TEXT,   /* detail: how many characters join a printed line that has no end yet */
  LG_MARK_DONE,   /* the program ends, because nothing keeps the loop alive */
  /* In the rest, group is a promise's number, counted from 1. */
  LG_MARK_PROMISE,   /* site: what made it. The number 0 means that no more is recorded of any */
  LG_MARK_FULFILLED, /* site: one whose name is the value as text */
  LG_MARK_REJECTED,  /* site: likewise for the reason */
  LG_MARK_HANDLER,   /* site; reason: its lg_role; detail: the promise that it is to settle, or 0 */
  LG_MARK_TASK,      /* site: an asyncio task's name and line, and what it awaits; see asyncio.h */
} lg_mark;

void lg_record_promise(lg_loop *loop, lg_mark code, uint32_t number, uint32_t site, lg_role role,
                       uint32_t follower);
/* Hears of each reaction before it is added, and with NULL that the promise has been settled. */
typedef void (*lg_promise_watcher)(lg_promise *promise, const lg_job *reaction);
/* All the watched promises of a loop share one watcher. */
void lg_promise_watch(lg_promise *promise, lg_promise_watcher watcher);

/* A step that really took this long did work that a virtual clock didn't see. */
#define LG_SLOW_NS (50 * LG_NS_PER_MS)

/* On the virtual clock: this much of the running step's real time doesn't make it slow. */
void lg_discount_ns(lg_loop *loop, int64_t real_ns);

/* The BEGIN of the running step, or LG_NO_ID if none is being recorded. */
uint32_t lg_running_event(const lg_loop *loop);
/* Records nothing more, so the events stay where they are until lg_loop_free. */
void lg_stop_recording(lg_loop *loop);

/* Whether any are waiting to run. Unlike lg_loop_entries, these take constant time. */
bool lg_microtasks_queued(const lg_loop *loop);
bool lg_ticks_queued(const lg_loop *loop);
/* Whether it has ever been given a reaction. */
bool lg_promise_is_handled(const lg_promise *promise);

/* How many there are of each thing that an event can name. */
typedef struct lg_bounds {
  uint32_t kinds, queues, phases, roles, reasons, marks;
  uint32_t sites, output_lines, errors;
} lg_bounds;

/* For events from a file: the index of the first that no loop can have recorded, count if they
 * are all sound, or -ENOMEM. */
int64_t lg_recording_check(const lg_event *events, uint32_t count, const lg_bounds *bounds);

/* One callback that ran. */
typedef struct lg_step {
  int64_t enqueued_ns, ready_ns, started_ns, ended_ns;
  uint32_t begin, end; /* its events; end is the last event if it was still running */
  uint32_t parent;     /* the step that scheduled it, or LG_NO_ID */
  uint32_t site;
  uint8_t queue, phase, role, reason;
  bool by_chance, slow;
  bool begins_turn; /* it is the first step of a turn of the loop */
} lg_step;

/* Fills one step for each LG_EVENT_BEGIN of a sound recording. */
int lg_recording_steps(const lg_host *host, const lg_event *events, uint32_t count, lg_step *steps);
/* If a real engine might run the step `rival` before the earlier step `first`: the step that was
 * first by chance, which is `first` or the task that it follows. Otherwise LG_NO_ID. */
uint32_t lg_recording_race(const lg_host *host, const lg_event *events, const lg_step *steps,
                           uint32_t first, uint32_t rival);

/* ---- The queues at any moment ---- */

/* What a replay keeps for one event. */
typedef struct lg_event_index {
  /* private */
  uint32_t until;        /* the next event of the job that it places; 0 if it places none */
  uint32_t outlasted_by; /* the nearest earlier event with a later `until`, plus one */
  uint32_t note;         /* for the host */
} lg_event_index;

typedef struct lg_replay {
  const lg_host *host;
  const lg_event *events;
  lg_event_index *index; /* the caller's memory, with room for `count` */
  uint32_t count;
} lg_replay;

/* Fills the index. -EINVAL if the events are not a recording. */
int lg_replay_prepare(const lg_replay *replay);
/* What lg_loop_entries gave at now_ns, after the first `count` events. */
int lg_replay_queues(const lg_replay *replay, uint32_t count, int64_t now_ns, lg_entries *entries);

/* ---- Where speed decided an order. Both take a sound recording. ---- */

/* For each lg_cost_kind, the nearest percentages below and above the run's own at which another
 * step may come first. 0 where there is none within lg_cost_range. */
int lg_recording_turning_points(const lg_event *events, uint32_t count, lg_percent_range *points);

/* A step that went before another only because something took time. */
typedef struct lg_speed_mark {
  uint32_t overtaken; /* the other's SCHEDULED */
  lg_cost_kind kind;  /* the cost that did most */
  int64_t cost_ns;    /* how much of that came between the two */
} lg_speed_mark;

/* Fills one mark for each step, which the caller has zeroed. Only such a step gets a cost_ns. */
int lg_recording_speed_marks(const lg_event *events, uint32_t count, lg_speed_mark *marks);

#endif
