/* The browser host, after Chromium's main-thread scheduler. Start with turn.c, the event loop.
 *
 * turn.c      the loop, and the choice of what runs next
 * tasks.c     the task queues and what goes into them
 * timers.c    everything that waits for a time: timers, delayed tasks, the user's input
 * batches.c   timers that run several to a task, as in Firefox
 * frames.c    frames and idle periods
 * errors.c    uncaught errors and unhandled rejections
 * choice.c    what a policy may choose from
 * snapshot.c  the order in which pending jobs will run
 *
 * A "checkpoint" empties the microtask queue. A "beat" is a moment at which the display can show a
 * new frame. A timer with "leeway" may run up to LEEWAY_NS late, so that timers wake together. */
#ifndef LG_BROWSER_H
#define LG_BROWSER_H

#include "base/heap.h"
#include "core/scheduler.h"

/* The task queues, the most urgent first. */
typedef enum browser_level {
  LEVEL_SAME_TASK,
  LEVEL_INPUT,
  LEVEL_BLOCKING_YIELD,
  LEVEL_BLOCKING,
  LEVEL_VISIBLE_YIELD,
  LEVEL_VISIBLE, /* also timers, messages, I/O, rejection events and frames */
  LEVEL_BACKGROUND_YIELD,
  LEVEL_BACKGROUND,
  LEVEL_COUNT,
} browser_level;

/* Its other lists. Those that show as one queue stand in the order in which they run. */
enum {
  /* The part of LEVEL_VISIBLE that the rule source_ranks puts first: a list for each rank. */
  LIST_RANKED = LEVEL_COUNT,
  LIST_BATCH = LIST_RANKED + LG_TASK_SOURCES, /* the timers that this task will run */
  LIST_DUE,                                   /* those that wait for the next batch */
  LIST_ANIMATING,                             /* the animation callbacks that this frame will run */
  LIST_ANIMATIONS,
  LIST_BEFORE_DRAWING, /* hidden jobs that follow a frame's animation callbacks */
  LIST_IDLING,         /* the idle callbacks that this idle period will run */
  LIST_IDLE,
  LIST_REPEATING, /* under interval_drift: `to_repeat`, after its callback. No snapshot shows it */
  LIST_COUNT,
};

/* The bits of a job's host_state. Until it is queued as a task, its level is that of the task which
 * it descends from. Saved traces hold the lowest four bits, as a task's group. */
enum {
  HAS_LEEWAY = 1,
  LEVEL_SHIFT = 1,
  GROUP_BITS = 15,
  HAS_LIST = 16,     /* it is in a browser_timer_list, or is the interval that keeps one */
  NESTING_SHIFT = 5, /* how many timers led to this one */
  IS_POSTED = 32,    /* not for timers: it is a task of the scheduler API */
};
#define LEEWAY_NS (8 * LG_NS_PER_MS)

/* The `reason` of an LG_EVENT_SCHEDULED that is for the running interval. */
enum { NEXT_ROUND = 1, NEXT_ROUND_DRIFTING };

/* Jobs that are due at the same time, oldest first. */
typedef struct lg_timer_list {
  lg_heap_node node; /* its key is the latest time at which they should run */
  lg_link timers;
  int64_t due_ns;
} browser_timer_list;

/* A prime, so that whole milliseconds spread over all of them. */
enum { RECENT_LIST_COUNT = 127 };

typedef enum frame_stage {
  FRAME_NONE,
  FRAME_WANTED,  /* waits for the display */
  FRAME_QUEUED,  /* has its place among the tasks */
  FRAME_RUNNING, /* its animation callbacks are running */
} frame_stage;

typedef struct browser_frames {
  frame_stage stage;
  lg_job *place;      /* while FRAME_QUEUED */
  bool answers_input; /* it shows the result of an input, so tasks wait for it */
  lg_reason reason;

  int64_t origin_ns;  /* one of the display's beats */
  int64_t arrival_ns; /* when the wanted frame takes its place */
  int64_t due_ns;     /* the beat that it was wanted for */
  int64_t beat_ns;    /* the latest frame's beat, start and end */
  int64_t began_ns, ended_ns;
  uint32_t first_event;
  uint64_t added_nodes;

  /* After a pause, nobody knows where the beats fall until this many frames have shown it. */
  int unsettled_frames;
  bool postponed;    /* chance has put the wanted frame off */
  int64_t latest_ns; /* until this time, which is as late as it can be */
  uint64_t wanted_in_step;
} browser_frames;

typedef struct browser_state {
  lg_link lists[LIST_COUNT];
  int turn_bookmark; /* see core/resumable.h */
  lg_page_options options;
  int64_t change_cost_ns;
  browser_frames frames;
  int64_t idle_deadline_ns;
  int64_t idle_latest_ns; /* until when the next period may be put off; 0 until one is wanted */
  bool idling;            /* an idle period has begun, and has had work ever since */

  bool checkpoint_due;
  bool in_input;              /* the running task is the user's */
  bool in_error;              /* an uncaught_exception listener is running */
  uint8_t task_bits;          /* the host_state that the running task hands down, for a yield */
  uint8_t nesting;            /* of the timer whose task is running */
  uint32_t task_step;         /* the BEGIN of the running task's latest callback */
  lg_promise *last_to_report; /* of the rejections that the running task reports, or NULL */
  lg_job *reported;           /* the rejection whose listeners are running */
  lg_reason listening_to;     /* why a listener in LEVEL_SAME_TASK runs */
  int64_t round_start_ns;     /* of the running interval */
  lg_timer *to_repeat;        /* the running interval, until it has been armed again */

  lg_heap timers, inputs; /* of browser_timer_list */
  lg_slab list_memory;
  uint64_t next_list_id;
  /* By the hash of a key: the last list to get that key, if further jobs may join it. */
  browser_timer_list *recent_lists[RECENT_LIST_COUNT];
  uint64_t newest_interval_id; /* of its list */

  bool wants_batch, in_batch; /* a starter is queued; the running timer belongs to a batch */
  size_t starter_count;       /* one of them is a task, and the others wait behind it */
  uint32_t starter_number;    /* the task_number of that starter */
  uint32_t batch_size;        /* so far */
  int64_t batch_began_ns;
  bool ranks_sources;   /* some source has a rank */
  bool over_budget;     /* the last checkpoint spent its budget, and left some for later */
  bool will_checkpoint; /* a hidden task is queued for that reason */

  int64_t input_ns;        /* when the latest input arrived */
  uint32_t task_count;     /* tasks that have become ready; it may wrap around */
  size_t arrivals;         /* tasks queued since the last poll for I/O */
  size_t tasks_until_poll; /* how many tasks run before the next poll */
  int64_t polled_ns;
} browser_state;

extern const lg_host lg_browser_host;

static inline browser_state *browser_of(const lg_loop *loop) { return lg_host_state(loop); }

static inline int lg_browser_check(const lg_loop *loop) {
  return loop->host == &lg_browser_host ? lg_check(loop) : LG_EHOST;
}

/* `list` is a browser_level, or one of the other lists. */
static inline lg_link *browser_list(const lg_loop *loop, int list) {
  return &browser_of(loop)->lists[list];
}

static inline bool browser_has(const lg_loop *loop, int list) {
  return !lg_list_empty(browser_list(loop, list));
}

/* Where the source's tasks wait. */
static inline lg_link *browser_source_list(const lg_loop *loop, lg_task_source source) {
  int rank = loop->rules.source_ranks[source];
  return browser_list(loop, rank ? LIST_RANKED + LG_TASK_SOURCES - rank : LEVEL_VISIBLE);
}

/* An lg_task_source, or LG_TASK_SOURCES for a task that has none of them. */
static inline int browser_source_of(const lg_job *job) {
  if (lg_job_is_timer(job)) return LG_SOURCE_TIMER;
  if (job->role == LG_ROLE_MESSAGE) return LG_SOURCE_MESSAGE;
  return job->flags & LG_JOB_IO ? LG_SOURCE_NETWORK : LG_TASK_SOURCES;
}

/* The list whose first task is the level's next. It is empty if the level is. */
static inline lg_link *browser_front_list(const lg_loop *loop, browser_level level) {
  if (level == LEVEL_VISIBLE && browser_of(loop)->ranks_sources) {
    for (int list = LIST_RANKED; list < LIST_RANKED + LG_TASK_SOURCES; list++) {
      if (browser_has(loop, list)) return browser_list(loop, list);
    }
  }
  return browser_list(loop, level);
}

/* The lists of timers and then those of inputs, in no order. NULL after the last. */
static inline browser_timer_list *browser_timer_list_at(const lg_loop *loop, size_t index) {
  const lg_heap *timers = &browser_of(loop)->timers;
  const lg_heap *inputs = &browser_of(loop)->inputs;
  if (index < timers->count) return (browser_timer_list *)timers->nodes[index];
  index -= timers->count;
  return index < inputs->count ? (browser_timer_list *)inputs->nodes[index] : NULL;
}

static inline browser_level browser_level_of(const lg_job *job) {
  return (browser_level)((job->host_state & GROUP_BITS) >> LEVEL_SHIFT);
}

static inline uint8_t browser_level_bits(browser_level level) {
  return (uint8_t)(level << LEVEL_SHIFT);
}

/* As lg_entry has it. */
static inline int browser_priority(browser_level level) {
  if (level <= LEVEL_BLOCKING) return level <= LEVEL_INPUT ? 2 : 1;
  return level <= LEVEL_VISIBLE ? 0 : -1;
}

static inline bool browser_wants_idle_period(const lg_loop *loop) {
  return browser_has(loop, LIST_IDLING) || browser_has(loop, LIST_IDLE);
}

/* errors.c */
/* Takes the error of a job that threw. */
void lg_browser_uncaught(lg_loop *loop, void *error);
/* Each queues a task: for the rejections that a checkpoint has left, or each late handler. */
void lg_browser_queue_reports(lg_loop *loop);
void lg_browser_queue_handled(lg_loop *loop);
/* Makes one move in the task that reports rejections. */
void lg_browser_report_next(lg_loop *loop);

/* tasks.c */
/* Call before queueing a task. Chromium would by now have queued the running interval's next round,
 * rejectionhandled events and a frame that is due. We put those off, so this queues them first. */
void lg_browser_catch_up(lg_loop *loop);
/* Counts a job as ready, and gives the list that it is to join. */
lg_link *lg_browser_enter(lg_loop *loop, lg_job *job);
/* Queues a new job, or moves a waiting one, without lg_browser_catch_up. */
static inline void lg_browser_push(lg_loop *loop, lg_job *job, browser_level level) {
  job->host_state = browser_level_bits(level);
  lg_job_ready(loop, job, lg_browser_enter(loop, job), LG_QUEUE_TASK);
}
/* A task that is no step. NULL, with the run told to stop, when out of memory. */
lg_job *lg_browser_push_hidden(lg_loop *loop, lg_fn fn);
void lg_browser_deliver(lg_loop *loop, lg_job *job);
int lg_browser_settle_task(lg_promise *promise, lg_result result);
void lg_browser_port_changed(lg_port *port, bool got_message);
int lg_browser_close_port(lg_port *port);
void lg_browser_take_message(lg_port *port);
void lg_browser_message_handled(lg_port *port);

/* timers.c */
uint32_t lg_browser_coerce_delay(double delay_ms);
int lg_browser_start_timer(lg_loop *loop, lg_timer *timer);
void lg_browser_timer_cleared(lg_loop *loop, lg_timer *timer, bool was_live);
void lg_browser_take_timer(lg_loop *loop, lg_timer *timer);
void lg_browser_untake_timer(lg_loop *loop, lg_timer *timer);
/* The running interval's callback has returned. */
void lg_browser_end_round(lg_loop *loop);
void lg_browser_repeat(lg_loop *loop);
/* For jobs that are not timers, with their host_state set. Takes the job, even on failure. */
int lg_browser_delay(lg_loop *loop, lg_job *job, int64_t delay_ns);
void lg_browser_cancel_delayed(lg_loop *loop, lg_job *job);
/* Queues the timers that have fallen due, with no choice in it. */
void lg_browser_admit_timers(lg_loop *loop);
/* Queues what has fallen due. */
void lg_browser_admit(lg_loop *loop);
int64_t lg_browser_timer_wake_ns(const lg_loop *loop);
/* When the timers end a sleep, unless `otherwise_ns` comes first. */
int64_t lg_browser_sleep_until_ns(lg_loop *loop, int64_t otherwise_ns);
int64_t lg_browser_input_wake_ns(const lg_loop *loop);
int64_t lg_browser_first_timer_ns(lg_loop *loop);
int64_t lg_browser_next_due_ns(lg_loop *loop, int64_t after_ns);

/* batches.c */
/* Queues a starter unless one is wanted already, and gives its task_number. */
uint32_t lg_browser_want_batch(lg_loop *loop);
/* A timer that was due has just been taken out of its list. */
void lg_browser_batch_lost(lg_loop *loop, const lg_timer *timer);
lg_job *lg_browser_next_of_batch(lg_loop *loop);

/* frames.c */
void lg_browser_init_page(lg_loop *loop);
/* Gives a wanted frame its place among the tasks, if its time has come. */
void lg_browser_watch_display(lg_loop *loop);
/* Whether chance decides when the wanted frame's callbacks run. */
bool lg_browser_frame_is_unsettled(lg_loop *loop);
/* Whether the queued frame goes before the waiting tasks. */
bool lg_browser_frame_is_urgent(lg_loop *loop);
void lg_browser_begin_frame(lg_loop *loop, bool overtakes);
lg_job *lg_browser_take_animation_callback(lg_loop *loop);
/* Once its callbacks have all run. Gives NULL, or what lg_stop_run gave. */
lg_job *lg_browser_draw_frame(lg_loop *loop);
/* Whether an idle callback may run now. It begins an idle period if need be. */
bool lg_browser_may_idle(lg_loop *loop);
lg_job *lg_browser_take_idle(lg_loop *loop);
/* When a frame or an idle period needs the loop next. */
int64_t lg_browser_page_wake_ns(lg_loop *loop);

/* choice.c */
int lg_browser_add_ready(lg_loop *loop, lg_entries *entries);
bool lg_browser_give_back(lg_loop *loop, lg_job *job);

/* snapshot.c */
uint32_t lg_browser_group_of(lg_loop *loop, const lg_job *job);
int lg_browser_snapshot(lg_loop *loop, lg_entries *entries, int64_t now_ns);
int lg_browser_annotate(const lg_event *events, uint32_t count, lg_event_index *index);
int lg_browser_recall(const lg_replay *replay, uint32_t count, lg_entries *entries, int64_t now_ns);

#endif
