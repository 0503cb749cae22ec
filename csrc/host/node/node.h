/* The Node host. Start with turn.c, which is the event loop.
 *
 * turn.c         the loop and its phases
 * drain.c        what runs between two callbacks: ticks, microtasks, rejections, uncaught errors
 * timers.c       the timers phase, over the lists of timer_lists.c
 * handles.c      how Node 10 kept its timers, under the rule timer_handles
 * ports.c        messages between ports
 * choice.c       what a policy may choose from
 * chance.c       where a real clock could have given another order
 * snapshot.c     the order in which pending jobs will run
 *
 * To "drain" is to empty the tick and microtask queues. A "pass" is one look through the timers,
 * with a single reading of the clock. */
#ifndef LG_NODE_H
#define LG_NODE_H

#include "base/heap.h"
#include "core/resumable.h"
#include "core/scheduler.h"

/* Lists that show as one queue stand in the order in which they run. */
typedef enum node_list {
  NODE_TICKS,
  NODE_IO,
  NODE_CHECKING, /* the immediates that this check phase will run */
  NODE_IMMEDIATES,
  NODE_CLOSING, /* the close callbacks that this close phase will run */
  NODE_CLOSES,
  NODE_QUEUE_COUNT,
  NODE_PORT_CLOSERS = NODE_QUEUE_COUNT, /* what open ports will call once closed */
  NODE_LIST_COUNT,
} node_list;

/* The timers that have one delay, oldest first. */
typedef struct node_timer_list {
  lg_heap_node node; /* its key is the list's expiry: when to look at it next, in ms */
  lg_link timers;
  struct node_timer_list *next_in_bucket;
  uint32_t delay_ms;
  bool is_private; /* it holds one timer that has a handle of its own, and is in no bucket */
} node_timer_list;

/* Those lists: in a heap by expiry, and in a hash table by delay. */
typedef struct node_timer_lists {
  lg_heap heap;
  node_timer_list **buckets;
  size_t bucket_count;
  lg_slab memory;
  uint64_t next_id;
} node_timer_lists;

#define NODE_NO_PASS (-1)

/* The bits of a timer's host_state, under the rule timer_handles. */
enum { HAS_FIRED = 1, HAS_HANDLE = 2, HAS_PRIVATE_LIST = 4 };

typedef enum node_drain {
  DRAIN_OFF,
  DRAIN_TICKS,
  DRAIN_MICROTASKS,
  DRAIN_HANDLED,
  DRAIN_REJECTIONS,
} node_drain;

/* Members are grouped by subject. A loop has only one of these, so padding costs nothing. */
typedef struct node_state { /* NOLINT(clang-analyzer-optin.performance.Padding) */
  lg_link lists[NODE_LIST_COUNT];
  int turn_bookmark, phase_bookmark, pass_bookmark, handles_bookmark; /* see core/resumable.h */
  bool started;         /* the program's last script has begun */
  bool exiting;         /* `exit` has been emitted */
  uint32_t close_round; /* how many close phases have had work */

  node_drain drain;   /* how far the drain that is due has got */
  bool outside_drain; /* it follows code outside the loop, so no phase is waiting for it */
  bool reported;      /* this round of it reported a rejection, so another round follows */
  bool skipped_drain; /* an exception has cut a drain short, and none has ended since */
  bool over_budget;   /* the last drain spent its budget, and left some for later */
  bool will_drain;    /* a hidden immediate is queued for that reason */
  bool owes_drain;    /* under LG_DRAIN_BATCH, the check phase is to end with one */
  bool check_threw;   /* an immediate has thrown in this check phase, and was not the last */
  bool emit_threw;    /* a listener of beforeExit or exit did */
  bool handling;      /* uncaught_exception is being emitted */
  bool dying;         /* an error that nobody heard stops the run once `exit` has been emitted */
  bool died;          /* it has; another run goes on from there */

  node_timer_lists timers;
  bool armed;             /* libuv's one timer, which starts a pass, is set */
  int64_t wake_ms;        /* for this time */
  int64_t next_expiry_ms; /* the expiry that it was set for, or LG_NEVER */
  int64_t reading_ms;     /* the latest clock reading */
  int64_t pass_ms;        /* that of the pass under way, or NODE_NO_PASS */
  bool ran_list;          /* the pass has begun a list */
  bool ran_timer;         /* it has taken a timer from this list */
  node_timer_list *list;  /* the list being run; NULL once deleted */
  lg_timer *due;          /* found due before the drain; NULL once cleared */
  int64_t round_start_ns; /* of the running interval */
  uint32_t pass_count;    /* a timer's pass_number is this, as it was when the timer was set */
  bool ran_private;       /* the list being run was a private one */
  bool handle_closing;    /* a libuv timer has been closed since the last close phase */
  int64_t lag_ms;         /* how old libuv's reading of the clock was after the last pass */

  lg_link ports_to_visit; /* in this poll phase */
  bool port_signalled;    /* some port was, since the last visits began */
  size_t messages_left;   /* that the port being served may still deliver */

  /* Only while recording. */
  bool timer_nearly_due; /* one missed the last pass by a millisecond */
  uint32_t pass_event;   /* how many events there were when that pass began */
  uint32_t first_timer;  /* the id of the first timer that it ran */
} node_state;

extern const lg_host lg_node_host;

static inline node_state *node_of(const lg_loop *loop) { return lg_host_state(loop); }

static inline bool node_has(const node_state *node, node_list list) {
  return !lg_list_empty(&node->lists[list]);
}

static inline bool node_must_drain(const lg_loop *loop, const node_state *node) {
  return node_has(node, NODE_TICKS) || lg_has(loop, LG_LIST_MICROTASKS);
}

static inline bool node_drains_each(const lg_loop *loop) {
  return loop->rules.drain == LG_DRAIN_CALLBACK;
}

/* Says why the job that a phase has chosen runs now. */
static inline void node_give_reason(lg_loop *loop, const node_state *node, lg_reason reason) {
  loop->reason = reason;
  if (!loop->recorder.on || !node_must_drain(loop, node)) return;
  if (loop->rules.drain == LG_DRAIN_BATCH) loop->reason = LG_REASON_NO_DRAIN;
  if (node->over_budget) loop->reason = LG_REASON_OVER_BUDGET;
  if (node->skipped_drain) loop->reason = LG_REASON_AFTER_THROW;
}

/* The same, and asks for a drain to follow the callback. */
static inline lg_job *node_callback(lg_loop *loop, node_state *node, lg_job *job, lg_reason why) {
  node_give_reason(loop, node, why);
  loop->by_chance |= node->timer_nearly_due;
  node->drain = DRAIN_TICKS;
  return job;
}

/* Timers count whole milliseconds from a whole-millisecond start. */
static inline int64_t node_due_ms(const lg_timer *timer) {
  return (int64_t)((uint64_t)timer->start_ns / LG_NS_PER_MS) + timer->delay_ms;
}

static inline int64_t node_read_clock(lg_loop *loop, node_state *node) {
  int64_t now_ns = lg_clock_read(loop);
  node->reading_ms = now_ns / LG_NS_PER_MS;
  return now_ns;
}

/* Moves the start on, if need be, so that the timer falls due on a multiple of the resolution. */
static inline void node_start_at(const lg_loop *loop, lg_timer *timer, int64_t start_ns) {
  int64_t grain_ms = loop->rules.timer_resolution_ms;
  timer->start_ns = start_ns;
  timer->pass_number = node_of(loop)->pass_count;
  if (!grain_ms) return;
  timer->start_ns += (grain_ms - node_due_ms(timer) % grain_ms) % grain_ms * LG_NS_PER_MS;
}

/* A number below `size`. Only the top bits of this product spread delays that are evenly spaced. */
static inline size_t node_hash(uint32_t delay_ms, size_t size) {
  return (size_t)((((delay_ms * UINT64_C(0x9e3779b97f4a7c15)) >> 32) * size) >> 32);
}

/* In no order, except that the one at 0 expires first. NULL after the last. */
static inline node_timer_list *node_timer_list_at(const node_state *node, size_t index) {
  const lg_heap *heap = &node->timers.heap;
  return index < heap->count ? (node_timer_list *)heap->nodes[index] : NULL;
}

/* turn.c */
void lg_node_queue_close(lg_loop *loop, lg_job *job);

/* drain.c */
/* The next job that must run before the turn goes on, or NULL. */
lg_job *lg_node_between_callbacks(lg_loop *loop, node_state *node);
/* Begins a drain, and gives its first job. The rest run before the turn goes on. */
lg_job *lg_node_drain(lg_loop *loop, node_state *node);
/* After a job that threw, or while an error is being dealt with. */
void lg_node_handle_errors(lg_loop *loop, node_state *node, const lg_job *job, lg_result outcome);

/* timers.c */
lg_job *lg_node_run_timers(lg_loop *loop, node_state *node);
/* When the timers end a sleep in the poll phase. */
int64_t lg_node_wake_ns(lg_loop *loop);
uint32_t lg_node_coerce_delay(double delay_ms);
int lg_node_start_timer(lg_loop *loop, lg_timer *timer);
void lg_node_timer_cleared(lg_loop *loop, lg_timer *timer, bool was_live);
void lg_node_repeat_interval(lg_loop *loop, lg_timer *timer, bool threw);

/* handles.c. Each stands in for a part of timers.c. */
int lg_node_start_handle(lg_loop *loop, lg_timer *timer);
int lg_node_repeat_handle(lg_loop *loop, lg_timer *timer);
void lg_node_handle_cleared(lg_loop *loop, lg_timer *timer);
int lg_node_timer_unrefed(lg_loop *loop, lg_timer *timer);
/* Drops the private list, if any, that the timer has just been taken out of. */
void lg_node_leave_handle(node_state *node, lg_timer *timer);
/* Sets `armed` and `wake_ms` by the list that expires first. */
void lg_node_follow_handles(node_state *node);

/* timer_lists.c */
node_timer_list *lg_node_find_list(const node_timer_lists *lists, uint32_t delay_ms);
node_timer_list *lg_node_add_list(lg_loop *loop, uint32_t delay_ms, int64_t expiry_ms,
                                  bool is_private);
/* Also gives the list a new id, so that it loses ties. */
void lg_node_postpone_list(lg_loop *loop, node_timer_list *list, int64_t expiry_ms);
void lg_node_remove_list(node_state *node, node_timer_list *list);
void lg_node_destroy_lists(node_timer_lists *lists);

/* ports.c */
lg_job *lg_node_run_messages(lg_loop *loop, node_state *node);
void lg_node_port_changed(lg_port *port, bool got_message);
int lg_node_close_port(lg_port *port);
/* The close phase has taken the port's on_close. */
void lg_node_port_closed(lg_port *port);

/* chance.c. The first three are for a loop that records. */
void lg_node_note_pass(lg_loop *loop, node_state *node);
void lg_node_note_near_miss(node_state *node, int64_t pass_ms);
bool lg_node_timer_is_lucky(lg_loop *loop, node_state *node, const lg_timer *timer);
bool lg_node_has_work(lg_loop *loop);
int64_t lg_node_first_timer_ns(lg_loop *loop);
int64_t lg_node_next_due_ns(lg_loop *loop, int64_t after_ns);
bool lg_node_could_swap(const lg_event *events, const lg_step *task, const lg_step *rival);

/* choice.c */
int lg_node_add_ready(lg_loop *loop, lg_entries *entries);
bool lg_node_give_back(lg_loop *loop, lg_job *job);
void lg_node_take(lg_loop *loop, lg_job *job, bool is_offered);

/* snapshot.c */
uint32_t lg_node_group_of(lg_loop *loop, const lg_job *job);
int64_t lg_node_due_ns_of(const lg_job *job);
int lg_node_snapshot(lg_loop *loop, lg_entries *entries, int64_t now_ns);
int lg_node_annotate(const lg_event *events, uint32_t count, lg_event_index *index);
int lg_node_recall(const lg_replay *replay, uint32_t count, lg_entries *entries, int64_t now_ns);

#endif
