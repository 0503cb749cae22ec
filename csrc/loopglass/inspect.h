/* Seeing inside a loop. This is a part of loopglass.h: include that. */
#ifndef LOOPGLASS_INSPECT_H
#define LOOPGLASS_INSPECT_H

/* ---- The queues. Saved traces depend on the numbers below: only ever append. ---- */

typedef enum lg_queue {
  LG_QUEUE_SCRIPT,
  LG_QUEUE_EVENT, /* listeners of the loop's own events, which never wait */
  LG_QUEUE_NEXT_TICK,
  LG_QUEUE_MICROTASK,
  LG_QUEUE_TIMER,
  LG_QUEUE_IO,
  LG_QUEUE_IMMEDIATE,
  LG_QUEUE_CLOSE,
  LG_QUEUE_TASK,
  LG_QUEUE_ANIMATION_FRAME,
  LG_QUEUE_IDLE,
  LG_QUEUE_WAITING,
  LG_QUEUE_READY, /* asyncio's only queue */
} lg_queue;

typedef enum lg_phase {
  LG_PHASE_SCRIPT,
  LG_PHASE_TIMERS,
  LG_PHASE_PENDING, /* Node has it, for a few deferred errors; ours come in the poll phase */
  LG_PHASE_POLL,
  LG_PHASE_CHECK,
  LG_PHASE_CLOSE,
  LG_PHASE_EXIT,
  LG_PHASE_TASK,
  LG_PHASE_RENDER,
  LG_PHASE_IDLE,
  LG_PHASE_READY,
} lg_phase;

/* What a job does. */
typedef enum lg_role {
  LG_ROLE_CALL,
  LG_ROLE_TIMEOUT,
  LG_ROLE_INTERVAL,
  LG_ROLE_ONCE,      /* has a handle but no delay, like an immediate */
  LG_ROLE_LISTENER,  /* of an lg_loop_event */
  LG_ROLE_FULFILLED, /* a `then` handler */
  LG_ROLE_REJECTED,
  LG_ROLE_FINALLY,
  LG_ROLE_AWAIT,
  LG_ROLE_PASS,     /* hands an outcome on to the next promise */
  LG_ROLE_ADOPT,    /* subscribes a promise to the promise that it was resolved with */
  LG_ROLE_THENABLE, /* calls a thenable's `then` */
  LG_ROLE_GATHER,   /* counts one input of a combinator */
  LG_ROLE_RESTORE,  /* brings back the outcome from before a `finally` */
  LG_ROLE_TASK,     /* a posted task, whose result resolves a promise */
  LG_ROLE_YIELD,    /* fulfils the promise of a yield */
  LG_ROLE_MESSAGE,  /* arrives at a port */
  LG_ROLE_INPUT,    /* comes from the user */
} lg_role;

/* The rule that made a step the next one. */
typedef enum lg_reason {
  LG_REASON_SCRIPT,
  LG_REASON_TICKS_FIRST,         /* the tick queue is emptied before microtasks */
  LG_REASON_MICROTASKS_FIRST,    /* the microtask queue is emptied before any task */
  LG_REASON_MICROTASKS_CONTINUE, /* ticks wait while microtasks are being emptied */
  LG_REASON_TIMER_DUE,           /* its list has the earliest expiry */
  LG_REASON_TIMER_SAME_LIST,     /* a list runs all its due timers before the next list */
  LG_REASON_IO_READY,
  LG_REASON_IMMEDIATE,
  LG_REASON_CLOSE,
  LG_REASON_AFTER_THROW, /* a handled exception skipped the drain before this step */
  LG_REASON_UNCAUGHT_EXCEPTION,
  LG_REASON_UNHANDLED_REJECTION,
  LG_REASON_REJECTION_HANDLED,
  LG_REASON_BEFORE_EXIT,
  LG_REASON_EXIT,
  LG_REASON_MESSAGE,           /* Node serves ports in order of creation, an inbox at a time */
  LG_REASON_TASK_OLDEST,       /* no waiting task is older, or has a higher priority */
  LG_REASON_TASK_PRIORITY,     /* it goes before the waiting tasks of lower priority */
  LG_REASON_CONTINUATION,      /* a yield goes before the tasks of its own priority */
  LG_REASON_INPUT,             /* the user's input goes before every other task */
  LG_REASON_SAME_TASK,         /* the task goes on with its next listener, after a checkpoint */
  LG_REASON_FRAME,             /* a frame runs the callbacks requested before it began */
  LG_REASON_FRAME_AFTER_INPUT, /* the frame that answers an input goes before waiting tasks */
  LG_REASON_FRAME_OVERDUE,     /* so does a frame when there was none for 100 ms */
  LG_REASON_IDLE,              /* no task is waiting */
  LG_REASON_OVER_BUDGET,       /* microtasks still wait, but their budget is spent */
  LG_REASON_NO_DRAIN,          /* microtasks wait until the batch of callbacks is over */
  LG_REASON_TIMER_BATCH,       /* one task runs all the timers that were due when it began */
  LG_REASON_TASK_SOURCE,       /* the rules rank its source above the others */
  LG_REASON_CHOSEN,            /* a policy, or the caller of lg_loop_step_to, chose it */
  LG_REASON_READY_OLDEST,      /* it is at the front of asyncio's ready queue */
  LG_REASON_READY_IO,          /* likewise, having joined it as finished I/O */
  LG_REASON_READY_TIMER,       /* likewise, having joined it as a due timer */
  LG_REASON_OUTSIDE_LOOP,      /* code that runs before or after an asyncio loop */
} lg_reason;

lg_phase lg_loop_phase(const lg_loop *loop);
/* How many callbacks have been started. */
uint64_t lg_loop_steps(const lg_loop *loop);

/* Inside a queue, entries are sorted by these members, in turn. The host fills them in. */
typedef struct lg_rank {
  /* private */
  uint32_t group;
  int64_t time;
  uint64_t list, place;
} lg_rank;

typedef struct lg_entry {
  lg_queue queue;
  lg_role role;
  uint32_t id;          /* its LG_EVENT_SCHEDULED, or LG_NO_ID if that was not recorded */
  int64_t due_ns;       /* -1 if it never had to wait; LG_NEVER if nobody knows yet */
  lg_callback callback; /* empty in a replay */
  /* The next three are for a live loop. */
  uint32_t ticket;  /* stands for the job, for as long as it is pending */
  int64_t ready_ns; /* since when it could run. -1 unless the loop records or has a policy */
  int64_t work_ns;  /* for a pool's policy: the least duration that was stated, or -1 */
  int priority;     /* of a page's task: 2 input, 1 user-blocking, 0 user-visible, -1 background */
  /* private */
  lg_rank rank;
  lg_job *job;
} lg_entry;

typedef struct lg_entries {
  lg_entry *items; /* by queue, then in the order in which they will run */
  size_t count;
  /* private */
  size_t capacity;
} lg_entries;

int lg_loop_entries(lg_loop *loop, lg_entries *entries);
/* Runs one callback, as lg_loop_run would, and gives its entry, or none. */
int lg_loop_step(lg_loop *loop, lg_entries *ran);
/* loop is NULL for the entries of a replay. */
void lg_entries_free(lg_loop *loop, lg_entries *entries);

/* ---- The recording ---- */

typedef enum lg_event_kind {
  /* id: the BEGIN of the running step or LG_NO_ID; detail: due_ns as in lg_entry; queue: where
   * it goes once due; group: a timer's delay, or a rank inside the queue; site; code: lg_role;
   * reason: for the next round of a browser's running interval 1, or 2 under interval_drift */
  LG_EVENT_SCHEDULED,
  LG_EVENT_READY,     /* id: its SCHEDULED; stops waiting and joins queue, with group */
  LG_EVENT_CANCELLED, /* id: its SCHEDULED */
  /* id: its SCHEDULED; queue; code: lg_phase; reason; site: the step's number;
   * group: 1 if chance, not a rule, put it first */
  LG_EVENT_BEGIN,
  LG_EVENT_END, /* id: its BEGIN; detail: real ns that it took; code: lg_result_kind */
  /* group: the list's delay; detail: its new expiry in ms; reason: 1 if it is the next SCHEDULED's
   * alone */
  LG_EVENT_TIMER_LIST,
  LG_EVENT_TIMER_PASS, /* detail: the pass's clock reading in ms, or -1 when it is over */
  LG_EVENT_CHOICE,     /* code: lg_choice_kind; id: ordinal; group: options; detail: taken */
  LG_EVENT_MARK,       /* id: the BEGIN of the running step; the rest is lg_record_mark's */
  /* A frame is on the screen. detail: when it began; group: frames dropped just before it;
   * site: the microseconds that drawing took, after its callbacks; id: its first event */
  LG_EVENT_FRAME,
  /* id: the BEGIN of the running step; detail: the beat that it is for; group: ns between beats */
  LG_EVENT_FRAME_WANTED,
  LG_EVENT_WORK, /* id: its SCHEDULED; detail: when a thread of the pool started on it */
  LG_EVENT_SENT, /* a note to another virtual loop. id: the BEGIN of the running step */
  /* The next SCHEDULED is for a note. code: lg_note_kind; group: the sending loop's number;
   * site: its SENT there */
  LG_EVENT_RECEIVED,
  LG_EVENT_TURN, /* it goes on after another virtual loop. detail: how many such switches so far */
  /* code: lg_cost_kind; detail: the usual ns of what was charged since the last of its kind;
   * group: the percentage of that which it took; id: the BEGIN of the running step */
  LG_EVENT_COST,
  LG_EVENT_REGROUPED, /* id: its SCHEDULED; it keeps its due time, with a new group in queue */
} lg_event_kind;

typedef struct lg_event {
  int64_t time_ns;
  int64_t detail;
  uint32_t id; /* events refer to each other by index */
  uint32_t group;
  uint32_t site;
  uint8_t kind, queue, code, reason;
} lg_event;

typedef struct lg_recording {
  const lg_event *events; /* valid until the loop is next used */
  uint32_t count;
  uint64_t dropped_steps; /* steps begun after max_events was reached */
} lg_recording;

lg_recording lg_loop_recording(const lg_loop *loop);
/* Adds a mark of the caller's own, such as a printed line, to the stream. */
void lg_record_mark(lg_loop *loop, uint8_t code, uint32_t site, int64_t detail);
/* With no binding: the label behind an event's site. */
const char *lg_loop_label(const lg_loop *loop, uint32_t site);

#endif
