/* loopglass: the JavaScript event loop as a C library that you can see into.
 *
 * Errors.    A function that returns int gives 0 or more on success and a negative code on
 *            failure: a negated errno or one of lg_error. lg_strerror explains both.
 * Threads.   A loop belongs to the thread and process that made it. Only lg_post may be called
 *            from another thread.
 * Ownership. Values are opaque pointers. With no lg_binding the core never looks at them. With
 *            one, it counts references: an lg_callback or lg_result passed to the core is given
 *            to it, even when the call fails, and a callback only borrows its input.
 * Lifetimes. A timer must stay where it is until its callback starts for the last time, it is
 *            cleared, or its loop is closed. Release every promise before lg_loop_free. */
#ifndef LOOPGLASS_H
#define LOOPGLASS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define LG_NS_PER_MS INT64_C(1000000)
#define LG_NEVER INT64_MAX
#define LG_NO_ID UINT32_MAX
/* The longest timer delay, as in JavaScript. */
#define LG_MAX_DELAY_MS INT32_MAX
/* The virtual clock ends here, after about 127 years. */
#define LG_MAX_TIME_MS INT64_C(4000000000000)

typedef struct lg_loop lg_loop;
typedef struct lg_promise lg_promise;

/* ---- Errors ---- */

typedef enum lg_error {
  LG_ECLOSED = -5001,  /* the loop is closed */
  LG_ERUNNING = -5002, /* not allowed inside a callback */
  LG_ETHREAD = -5003,  /* the loop belongs to another thread */
  LG_EFORKED = -5004,  /* the loop belongs to the parent process */
  LG_EHOST = -5005,    /* only the other host has this */
  LG_EFOREIGN = -5006, /* the promise belongs to another loop */
  LG_ENONAME = -5007,  /* the host name gives no address */
} lg_error;

const char *lg_strerror(int code);

/* ---- Values and callbacks ---- */

typedef enum lg_result_kind {
  LG_VALUE,    /* an ordinary value */
  LG_THROW,    /* an exception, or a rejection's reason */
  LG_PROMISE,  /* value is an lg_promise */
  LG_THENABLE, /* value is for lg_binding.thenable */
  LG_ABORT,    /* leave lg_loop_run now; the callback counts as run */
} lg_result_kind;

typedef struct lg_result {
  lg_result_kind kind;
  void *value;
} lg_result;

#define LG_OK(value) ((lg_result){LG_VALUE, (value)})
#define LG_FAIL(error) ((lg_result){LG_THROW, (error)})

typedef struct lg_callback lg_callback;
typedef lg_result (*lg_fn)(lg_loop *loop, const lg_callback *self, lg_result input);

/* Every member but fn is a value and may be NULL. With no binding, label is a C string. */
struct lg_callback {
  lg_fn fn;
  void *data;
  void *args;
  void *context;
  void *label;
};

/* Called for each reference that the core holds; a nonzero answer ends the visit. */
typedef int (*lg_visitor)(void *value, void *state);

typedef enum lg_made {
  LG_MADE_LIST,            /* the items' values */
  LG_MADE_SETTLEMENTS,     /* one record for each item, fulfilled or rejected */
  LG_MADE_AGGREGATE_ERROR, /* an error that holds the items' values */
  LG_MADE_CYCLE_ERROR,     /* an error for a promise resolved with itself */
} lg_made;

/* How a language plugs in. A C program needs none; a binding sets every member. */
typedef struct lg_binding {
  void (*retain)(void *value);
  void (*release)(void *value);
  /* A promise set up by lg_promise_init inside an object of the language, or NULL. */
  lg_promise *(*new_promise)(lg_loop *loop);
  /* The callback that subscribes its input, a promise, to the thenable. Takes the thenable. */
  lg_callback (*thenable)(lg_loop *loop, void *thenable);
  lg_result (*make)(lg_loop *loop, lg_made what, const lg_result *items, size_t count);
  /* While recording: a number that stands for the callback's name and the calling line. */
  uint32_t (*describe)(lg_loop *loop, const lg_callback *callback);
  /* Told of each error that no listener heard. */
  void (*report)(lg_loop *loop, void *error);
  /* Asked before each callback and after each wait. */
  bool (*interrupted)(lg_loop *loop);
  /* Around each system call that may block. The core touches no value in between. */
  void (*before_wait)(lg_loop *loop);
  void (*after_wait)(lg_loop *loop);
} lg_binding;

/* ---- The loop ---- */

typedef enum lg_host_kind { LG_HOST_NODE, LG_HOST_BROWSER } lg_host_kind;

/* All zeros is Node on the real clock, with nothing recorded. */
typedef struct lg_options {
  lg_host_kind host;
  bool virtual_clock;
  bool record;
  uint32_t max_events; /* recording stops here; 0 means as many as fit */
  const lg_binding *binding;
  void *data; /* for lg_loop_data */
} lg_options;

int lg_loop_new(lg_loop **loop, const lg_options *options);
/* Drops all pending work without running it. The clock and the recording stay readable. */
int lg_loop_close(lg_loop *loop);
/* As lg_loop_close, from any thread or process, for a loop that nothing uses any more. */
void lg_loop_abandon(lg_loop *loop);
void lg_loop_free(lg_loop *loop);
/* 0 if the caller may schedule on this loop now. */
int lg_loop_check(const lg_loop *loop);
void *lg_loop_data(const lg_loop *loop);
/* For garbage collectors. Must not overlap lg_post. */
int lg_loop_visit(lg_loop *loop, lg_visitor visit, void *state);

typedef enum lg_stop {
  LG_STOP_DONE,        /* nothing keeps the loop alive, or nothing more can happen */
  LG_STOP_STEPS,       /* max_steps callbacks ran */
  LG_STOP_DEADLINE,    /* the clock reached deadline_ns */
  LG_STOP_FAILED,      /* an error that no listener heard: see lg_loop_take_error */
  LG_STOP_INTERRUPTED, /* by LG_ABORT or lg_binding.interrupted */
} lg_stop;

typedef struct lg_limits {
  int64_t deadline_ns; /* work due at this very time still runs; LG_NEVER for none */
  uint64_t max_steps;  /* 0 for no limit */
  bool until_deadline; /* stay alive until then, and finish the turn that is under way */
} lg_limits;

/* Runs callbacks and returns an lg_stop. Limits may be NULL. Whatever the reason for stopping,
 * the next call goes on from the same place. */
int lg_loop_run(lg_loop *loop, const lg_limits *limits);
/* Gives the error behind LG_STOP_FAILED to the caller. */
void *lg_loop_take_error(lg_loop *loop);
/* Makes the callback the program's first task. */
int lg_loop_script(lg_loop *loop, lg_callback callback);
/* Keeps the loop alive, for instance while another thread works. Calls must pair up. */
int lg_loop_hold(lg_loop *loop, bool hold);

/* Time since the loop was made. */
int64_t lg_now_ns(lg_loop *loop);
/* Synchronous work: moves the virtual clock, or spins on the real one. */
int lg_block(lg_loop *loop, double duration_ms);

/* ---- Scheduling ---- */

int lg_queue_microtask(lg_loop *loop, lg_callback callback);
int lg_next_tick(lg_loop *loop, lg_callback callback); /* Node only */
/* From any thread: wakes the loop and runs the callback there, as I/O. */
int lg_post(lg_loop *loop, lg_callback callback);
/* A pipe that wakes the loop when written to, as a signal handler may. Bytes other than zero
 * are passed on to the descriptor last given to lg_loop_forward_wakes (-1 for none). */
int lg_loop_wake_fd(lg_loop *loop);
void lg_loop_forward_wakes(lg_loop *loop, int fd);

typedef struct lg_link {
  /* private */
  struct lg_link *next, *previous;
} lg_link;

/* A callback's place in a queue. */
typedef struct lg_job {
  /* private */
  lg_link link;
  lg_callback callback;
  union {
    struct {
      void *input;
      lg_promise *promise;
    };
    struct {
      void *owner;
      union {
        int64_t start_ns;           /* Node */
        struct lg_timer_list *list; /* browser */
      };
    };
  };
  uint32_t id, site;
  union {
    uint32_t group, delay_ms, item_index;
  };
  uint8_t role, queue, flags, host_state;
} lg_job;

/* The handle of a timeout, an interval or an immediate. The caller provides the memory. */
typedef lg_job lg_timer;

/* The loop holds a reference to owner, which may be NULL, while the timer is pending. */
void lg_timer_init(lg_timer *timer, void *owner);
/* Each needs a timer that is not pending, and keeps the callback until lg_timer_clear. */
int lg_set_timeout(lg_loop *loop, lg_timer *timer, double delay_ms, lg_callback callback);
int lg_set_interval(lg_loop *loop, lg_timer *timer, double delay_ms, lg_callback callback);
int lg_set_immediate(lg_loop *loop, lg_timer *timer, lg_callback callback); /* Node only */
/* Harmless on a timer that has fired or been cleared, and on a closed loop. */
int lg_timer_clear(lg_loop *loop, lg_timer *timer);
/* Starts the delay again. Revives a fired timer, never a cleared one. */
int lg_timer_refresh(lg_loop *loop, lg_timer *timer);
/* Whether the pending timer keeps the loop alive, as it does at first. */
int lg_timer_set_ref(lg_loop *loop, lg_timer *timer, bool ref);
bool lg_timer_has_ref(const lg_timer *timer);
bool lg_timer_is_pending(const lg_timer *timer);
/* For the owner's collector: visits, or releases, what a timer holds. */
int lg_timer_visit(const lg_timer *timer, lg_visitor visit, void *state);
void lg_timer_dispose(lg_loop *loop, lg_timer *timer);

/* ---- Promises ---- */

typedef enum lg_promise_state { LG_PENDING, LG_FULFILLED, LG_REJECTED } lg_promise_state;

struct lg_promise {
  lg_loop *loop;
  void *owner;
  void *value; /* once settled */
  uint8_t state;
  /* private */
  uint8_t flags;
  uint32_t turn;
  union {
    size_t references;
    lg_promise *next_to_free;
  };
  lg_job *reactions;
  struct lg_gather *gather;
};

/* A pending promise with one reference, or NULL when out of memory. */
lg_promise *lg_promise_new(lg_loop *loop);
void lg_promise_retain(lg_promise *promise);
void lg_promise_release(lg_promise *promise);
/* For bindings: a promise inside owner, whose references are owner's. */
void lg_promise_init(lg_promise *promise, lg_loop *loop, void *owner);
int lg_promise_visit(const lg_promise *promise, lg_visitor visit, void *state);
void lg_promise_dispose(lg_promise *promise);

/* Fulfils, rejects (LG_THROW) or adopts. Only the first call for a turn counts. A new promise
 * is at turn 0, and each thenable that it adopts gets a turn of its own. */
int lg_promise_resolve(lg_promise *promise, uint32_t turn, lg_result result);
uint32_t lg_promise_turn(const lg_promise *promise);
/* JavaScript's Promise.resolve: a promise is handed back, anything else is wrapped. */
int lg_promise_from(lg_loop *loop, lg_result result, lg_promise **promise);

typedef enum lg_handles {
  LG_ON_FULFILLED = 1,
  LG_ON_REJECTED = 2,
  LG_ON_SETTLED = 3,
} lg_handles;

/* The callback gets the value (LG_VALUE) or the reason (LG_THROW), and its result resolves the
 * new promise. An outcome that it does not handle passes through. derived may be NULL. */
int lg_promise_then(lg_promise *promise, lg_handles handles, lg_callback callback,
                    lg_promise **derived);
int lg_promise_finally(lg_promise *promise, lg_callback callback, lg_promise **derived);
/* A reaction with no derived promise: what `await` does. */
int lg_promise_await(lg_promise *promise, lg_callback callback);

typedef enum lg_combinator { LG_ALL, LG_ALL_SETTLED, LG_ANY, LG_RACE } lg_combinator;

/* Begin on a new promise, add each input, then end. The callback is never called: it only
 * names the steps. With no binding, a list's place is taken by NULL: read the inputs. */
int lg_gather_begin(lg_promise *result, lg_combinator combinator, lg_callback name);
int lg_gather_add(lg_promise *result, lg_result input);
int lg_gather_end(lg_promise *result);

/* ---- Events of the loop itself ---- */

typedef enum lg_loop_event {
  LG_UNCAUGHT_EXCEPTION,  /* input: the error */
  LG_UNHANDLED_REJECTION, /* input: the promise */
  LG_REJECTION_HANDLED,   /* input: the promise */
  LG_BEFORE_EXIT,         /* Node only */
  LG_EXIT,                /* Node only */
  LG_LOOP_EVENT_COUNT,
} lg_loop_event;

int lg_loop_on(lg_loop *loop, lg_loop_event event, lg_callback listener);
/* Removes the newest listener with this data. */
int lg_loop_off(lg_loop *loop, lg_loop_event event, const void *data);
/* For exit listeners: whether an error is ending the program. */
bool lg_loop_failed(const lg_loop *loop);

/* ---- Seeing inside. Saved traces depend on the numbers below: only ever append. ---- */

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
} lg_queue;

typedef enum lg_phase {
  LG_PHASE_SCRIPT,
  LG_PHASE_TIMERS,
  LG_PHASE_PENDING,
  LG_PHASE_POLL,
  LG_PHASE_CHECK,
  LG_PHASE_CLOSE,
  LG_PHASE_EXIT,
  LG_PHASE_TASK,
  LG_PHASE_RENDER,
  LG_PHASE_IDLE,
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
} lg_reason;

lg_phase lg_loop_phase(const lg_loop *loop);
/* How many callbacks have been started. */
uint64_t lg_loop_steps(const lg_loop *loop);

typedef struct lg_entry {
  lg_queue queue;
  lg_role role;
  uint32_t id;          /* its LG_EVENT_SCHEDULED, or LG_NO_ID if that was not recorded */
  int64_t due_ns;       /* -1 if it never had to wait; LG_NEVER if nobody knows yet */
  lg_callback callback; /* empty in a replay */
  /* private */
  uint32_t group;
  int64_t list_expiry_ms, latest_ns;
  uint64_t list_id, position;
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
   * reason: 1 for the next round of a browser's running interval */
  LG_EVENT_SCHEDULED,
  LG_EVENT_READY,     /* id: its SCHEDULED; stops waiting and joins queue, with group */
  LG_EVENT_CANCELLED, /* id: its SCHEDULED */
  /* id: its SCHEDULED; queue; code: lg_phase; reason; site: the step's number;
   * group: 1 if chance, not a rule, put it first */
  LG_EVENT_BEGIN,
  LG_EVENT_END,        /* id: its BEGIN; detail: real ns that it took; code: lg_result_kind */
  LG_EVENT_TIMER_LIST, /* group: the list's delay; detail: its new expiry in ms */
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
  LG_EVENT_TURN, /* it goes on after another virtual loop. detail: how many turns there have been */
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
/* Adds a note of the caller's own, such as a printed line, to the stream. */
void lg_record_mark(lg_loop *loop, uint8_t code, uint32_t site, int64_t detail);
/* With no binding: the label behind an event's site. */
const char *lg_loop_label(const lg_loop *loop, uint32_t site);
/* What lg_loop_entries gave at now_ns, after the first count events. -EINVAL if they are
 * not a recording. */
int lg_replay_entries(const lg_event *events, uint32_t count, int64_t now_ns, lg_entries *entries);

/* ---- Chance ---- */

typedef enum lg_choice_kind {
  LG_CHOICE_SLIP,  /* that many milliseconds slip by before a clock reading */
  LG_CHOICE_FRAME, /* 1: the display's beat comes now if it wasn't due, and later if it was */
  LG_CHOICE_INPUT, /* 1: an input that is due this very moment comes just after the next task */
  /* Which of the completions that may come next does, oldest first. Any last option: none yet. */
  LG_CHOICE_COMPLETION,
  LG_CHOICE_LOOP,    /* which of the loops that are due at the same moment goes next */
  LG_CHOICE_ARRIVAL, /* a message to another loop takes that many milliseconds */
} lg_choice_kind;

#define LG_MAX_JITTER_MS 1000

/* A choice that doesn't take option 0. The ordinal counts the earlier choices of its kind. */
typedef struct lg_departure {
  lg_choice_kind kind;
  uint32_t ordinal, taken;
} lg_departure;

typedef struct lg_choice {
  lg_choice_kind kind;
  uint32_t ordinal, taken, options;
  uint32_t event;   /* how many events had been recorded */
  uint32_t history; /* a hash of the run so far: the same whenever a replay gets here */
} lg_choice;

/* Every free choice on the virtual clock takes option 0, unless a plan says otherwise. */
typedef struct lg_plan {
  const lg_departure *replay; /* in the order in which they come up; copied */
  size_t replay_count;
  bool seeded; /* choose at random once the replay is used up */
  uint64_t seed;
  uint32_t jitter_ms;      /* how much time may slip, in all */
  uint32_t expected_slips; /* random slips spread over about this many choices; 0 if unknown */
} lg_plan;

int lg_loop_plan(lg_loop *loop, const lg_plan *plan);
/* The choices made since lg_loop_plan; valid until the loop is next used. */
const lg_choice *lg_loop_choices(const lg_loop *loop, size_t *count);

#include "loopglass/browser.h"
#include "loopglass/io.h"
#include "loopglass/ports.h"
#include "loopglass/recording.h"
#include "loopglass/workers.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
