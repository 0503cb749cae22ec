/* The browser host, after Chromium's main-thread scheduler.
 *
 * browser.c         the choice of the next job, checkpoints, errors and rejections
 * browser_tasks.c   the task queues and what goes into them
 * browser_timers.c  everything that waits for a time: timers, delayed tasks, the user's input
 * browser_frames.c  frames and idle periods */
#ifndef LG_BROWSER_H
#define LG_BROWSER_H

#include "host/host.h"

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

/* A task's host_state: its LG_RANK_ bits, then these. A microtask's is an lg_priority. */
enum { TIMER_HAS_LIST = 16, TIMER_NESTING_SHIFT = 5 };

/* A prime, so that whole milliseconds spread over all of them. */
enum { RECENT_LIST_COUNT = 127 };

typedef enum frame_stage {
  FRAME_NONE,
  FRAME_WANTED,  /* waits for the display */
  FRAME_QUEUED,  /* has its place among the tasks */
  FRAME_RUNNING, /* its callbacks are */
} frame_stage;

typedef struct browser_frames {
  frame_stage stage;
  lg_job *place;      /* while FRAME_QUEUED */
  bool answers_input; /* tasks wait for it */
  lg_reason reason;

  int64_t origin_ns;  /* one of the display's beats */
  int64_t arrival_ns; /* when the wanted frame takes its place */
  int64_t due_ns;     /* the beat that it was wanted for */
  int64_t beat_ns;    /* the latest frame's beat, start and end */
  int64_t began_ns, ended_ns;
  uint32_t first_event;
  uint64_t added_nodes;

  /* Where the beats fall is chance, which settles with the first frames after a pause. */
  int loose_frames;
  bool postponed;
  int64_t latest_ns;
  uint64_t wanted_in_step;
} browser_frames;

typedef struct browser_state {
  lg_page_options options;
  int64_t change_cost_ns;
  browser_frames frames;
  int64_t idle_deadline_ns;
  int64_t idle_latest_ns; /* until when the next period may be put off; 0 until one is wanted */
  bool idling;            /* an idle period has begun, and has had work ever since */

  bool checkpoint_due;
  bool in_input;          /* the running task is the user's */
  bool in_error;          /* an uncaught_exception listener is running */
  uint8_t priority;       /* the lg_priority that a yield in the running task gets */
  uint8_t nesting;        /* of the timer whose task is running */
  uint32_t task_step;     /* the BEGIN of the running task's latest callback */
  uint32_t reports_left;  /* rejections that the running task has yet to look at */
  lg_job *reported;       /* the one whose listeners are running */
  lg_reason listening_to; /* why a listener in LEVEL_SAME_TASK runs */
  lg_timer *to_repeat;    /* the running interval, until it has been armed again */

  /* By the hash of a key: the last list to get that key, if further jobs may join it. */
  lg_timer_list *recent_lists[RECENT_LIST_COUNT];
  uint64_t newest_interval_id; /* of its list */

  int64_t input_ns;  /* when the latest input arrived */
  size_t arrivals;   /* tasks queued since the last poll for I/O */
  size_t round_left; /* tasks to run until the next */
  int64_t polled_ns;
} browser_state;

static inline browser_state *browser_of(const lg_loop *loop) { return loop->host_state; }

static inline int lg_browser_check(const lg_loop *loop) {
  return loop->host == &lg_browser_host ? lg_check(loop) : LG_EHOST;
}

static inline lg_link *browser_queue(lg_loop *loop, browser_level level) {
  return &loop->lists[LG_LIST_TASKS + (int)level];
}

static inline browser_level browser_level_of(const lg_job *job) {
  return (browser_level)((job->host_state & LG_RANK_MASK) >> LG_RANK_LEVEL_SHIFT);
}

static inline uint8_t browser_rank(browser_level level) {
  return (uint8_t)(level << LG_RANK_LEVEL_SHIFT);
}

static inline bool browser_wants_idle_period(const lg_loop *loop) {
  return !lg_list_empty(&loop->lists[LG_LIST_IDLING]) || !lg_list_empty(&loop->lists[LG_LIST_IDLE]);
}

/* browser.c */
void lg_browser_queue_handled(lg_loop *loop);

/* browser_tasks.c */
/* Queues what took its place unseen, so that it stays ahead of the task about to be queued. */
void lg_browser_catch_up(lg_loop *loop);
/* Queues a new job, or moves a waiting one, with no catching up. */
void lg_browser_push(lg_loop *loop, lg_job *job, browser_level level);
/* A task that is no step. NULL, with the run told to stop, when out of memory. */
lg_job *lg_browser_push_hidden(lg_loop *loop, lg_fn fn);
void lg_browser_deliver(lg_loop *loop, lg_job *job);
int lg_browser_settle_task(lg_promise *promise, lg_result result);

/* browser_timers.c */
uint32_t lg_browser_coerce_delay(double delay_ms);
int lg_browser_start_timer(lg_loop *loop, lg_timer *timer);
void lg_browser_timer_cleared(lg_loop *loop, lg_timer *timer, bool was_live);
void lg_browser_take_timer(lg_loop *loop, lg_timer *timer);
void lg_browser_repeat(lg_loop *loop);
/* For jobs that are not timers, with their rank set. Takes the job, even on failure. */
int lg_browser_delay(lg_loop *loop, lg_job *job, int64_t delay_ns);
void lg_browser_cancel_delayed(lg_loop *loop, lg_job *job);
/* Queues what has fallen due. */
void lg_browser_admit(lg_loop *loop);
int64_t lg_browser_timer_wake_ns(const lg_loop *loop);
/* When the timers end a sleep, unless `otherwise_ns` comes first. */
int64_t lg_browser_sleep_until_ns(lg_loop *loop, int64_t otherwise_ns);
int64_t lg_browser_input_wake_ns(const lg_loop *loop);

/* browser_frames.c */
void lg_browser_init_page(lg_loop *loop);
/* Gives a wanted frame its place among the tasks, if its time has come. */
void lg_browser_watch_display(lg_loop *loop);
/* Whether chance decides when the wanted frame's callbacks run. */
bool lg_browser_frame_is_loose(lg_loop *loop);
/* Whether the queued frame goes before the waiting tasks. */
bool lg_browser_frame_is_urgent(lg_loop *loop);
void lg_browser_begin_frame(lg_loop *loop, bool overtakes);
/* Draws the frame whose callbacks have all run. */
int lg_browser_end_frame(lg_loop *loop);
/* The next idle callback, if one may run now. */
lg_job *lg_browser_take_idle(lg_loop *loop);
/* When a frame or an idle period needs the loop next. */
int64_t lg_browser_page_wake_ns(lg_loop *loop);

#endif
