/* The Node host. Its loop is a state machine, so that it can stop after any callback. */
#ifndef LG_NODE_H
#define LG_NODE_H

#include "host/host.h"

typedef enum node_stage {
  NODE_SCRIPT,
  NODE_START,
  NODE_POLL,
  NODE_IO,
  NODE_MESSAGES,
  NODE_CHECK,
  NODE_IMMEDIATES,
  NODE_CLOSE,
  NODE_CLOSING,
  NODE_TIMERS,
  NODE_TIMERS_PASS,
  NODE_TIMERS_LIST,
  NODE_TIMERS_HEAD,
  NODE_TIMERS_RUN,
  NODE_TURN_END,
  NODE_BEFORE_EXIT,
  NODE_BEFORE_EXIT_DRAIN,
  NODE_REVIVE,
  NODE_EXIT_DRAIN,
  NODE_EXIT,
  NODE_DONE,
} node_stage;

typedef enum node_drain {
  DRAIN_OFF,
  DRAIN_TICKS,
  DRAIN_MICROTASKS,
  DRAIN_HANDLED,
  DRAIN_REJECTIONS,
} node_drain;

typedef struct node_state {
  node_stage stage;
  node_stage stage_on_throw; /* where an exception from this callback or drain lands */
  node_drain drain;
  bool reported; /* this round of the drain reported a rejection, so another follows */
  bool threw;    /* a handled exception skipped a drain */
  bool handling; /* uncaught_exception is being emitted */
  bool dying;    /* an error that nobody heard stops the run once `exit` has been emitted */
  bool died;     /* it has; another run goes on from there */

  bool first_pass;
  uint32_t close_round;

  /* libuv's one timer, which starts a pass over the lists. */
  bool armed;
  int64_t wake_ms;
  int64_t next_expiry_ms; /* 0 for none */
  int64_t reading_ms;     /* the latest clock reading */

  bool ran_list, ran_timer;
  lg_timer_list *list;    /* being served; NULL once deleted */
  lg_timer *due;          /* found due before the drain; NULL once cleared */
  int64_t round_start_ns; /* of the running interval */

  /* Only while recording. */
  bool timer_nearly_due; /* one missed the last pass by a millisecond */
  uint32_t pass_event;   /* how many events there were when that pass began */
  uint32_t first_timer;  /* the id of the first timer that it ran */
} node_state;

static inline node_state *node_of(const lg_loop *loop) { return loop->host_state; }

static inline bool node_is_exiting(const node_state *node) {
  return node->stage >= NODE_EXIT_DRAIN;
}

/* Drains the tick and microtask queues before going on with `stage`. */
static inline void node_drain_then(node_state *node, node_stage stage, node_stage on_throw) {
  node->stage = stage;
  node->stage_on_throw = on_throw;
  node->drain = DRAIN_TICKS;
}

/* Queues a close callback: a new job, or a waiting one. */
void lg_node_queue_close(lg_loop *loop, lg_job *job);

/* node_drain.c */
lg_job *lg_node_drain(lg_loop *loop, node_state *node);
/* Takes the error of a job that threw. */
void lg_node_throw(lg_loop *loop, node_state *node, const lg_job *job, void *error);
/* The uncaught_exception listeners have all returned. */
void lg_node_handled(lg_loop *loop, node_state *node);

/* node_chance.c, while recording: before and after each timers phase, and for each timer run. */
void lg_node_note_pass(lg_loop *loop, node_state *node);
void lg_node_note_near_miss(lg_loop *loop, node_state *node, int64_t pass_ms);
bool lg_node_timer_is_lucky(lg_loop *loop, node_state *node, const lg_timer *timer);

/* node_timers.c */
uint32_t lg_node_coerce_delay(double delay_ms);
int lg_node_start_timer(lg_loop *loop, lg_timer *timer);
void lg_node_timer_cleared(lg_loop *loop, lg_timer *timer, bool was_live);
void lg_node_repeat_interval(lg_loop *loop, lg_timer *timer);
int64_t lg_node_wake_ns(lg_loop *loop);
/* Makes one move in the timers phase. */
lg_job *lg_node_timers(lg_loop *loop, node_state *node);

#endif
