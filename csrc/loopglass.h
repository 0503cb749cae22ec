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
  LG_EHOST = -5005,    /* only another host has this */
  LG_EFOREIGN = -5006, /* the promise belongs to another loop */
  LG_ENONAME = -5007,  /* the host name gives no address */
  LG_EPOLICY = -5008,  /* no ready job was chosen */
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

typedef enum lg_host_kind { LG_HOST_NODE, LG_HOST_BROWSER, LG_HOST_ASYNCIO } lg_host_kind;

/* The rules by which a loop orders its jobs. What reads a recording needs them too. */
typedef struct lg_host lg_host;
/* NULL if there is no such host. */
const lg_host *lg_host_of(lg_host_kind kind);

typedef struct lg_rules lg_rules;

/* All zeros is Node on the real clock, with nothing recorded. */
typedef struct lg_options {
  lg_host_kind host;
  bool virtual_clock;
  bool record;
  uint32_t max_events; /* recording stops here; 0 means as many as fit */
  const lg_binding *binding;
  void *data;            /* for lg_loop_data */
  const lg_rules *rules; /* copied; NULL for the host's own. See loopglass/rules.h */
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

/* A callback's place in a queue. Its role says which members of each union it has. */
typedef struct lg_job {
  /* private */
  lg_link link;
  lg_callback callback;
  union {
    struct { /* all but timers */
      void *input;
      union {
        lg_promise *promise;
        struct lg_port *port; /* LG_ROLE_MESSAGE */
      };
    };
    struct { /* timers */
      void *owner;
      union { /* for the host, which needs one or the other */
        int64_t start_ns;
        struct lg_timer_list *list;
      };
    };
  };
  uint32_t id;   /* its LG_EVENT_SCHEDULED */
  uint32_t site; /* from lg_binding.describe */
  union {
    uint32_t delay_ms;   /* timers */
    uint32_t item_index; /* LG_ROLE_GATHER */
  };
  union {
    uint32_t task_number; /* on a page: its place among all the tasks that have become ready */
    uint32_t pass_number; /* on Node: how many timer phases had begun when this timer was set */
    uint32_t heap_index;  /* on asyncio: where this timer is in the heap */
  };
  uint8_t role, queue, flags;
  uint8_t host_state; /* for the host; at first the loop's `inherited` */
  uint32_t ticket;    /* see lg_entry; 0 until an entry has been made of it */
  int64_t ready_ns;   /* see lg_entry */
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
  uint32_t pair; /* see lg_promise_resolve */
  union {
    size_t references;
    lg_promise *next_to_free;
    uint32_t number; /* with an owner: its number in a recording, which the binding sets; or 0 */
  };
  union {
    lg_job *reactions; /* while it is pending */
    lg_job *rejection; /* once rejected with no handler: its place among those to report */
  };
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

/* Fulfils, rejects (LG_THROW) or adopts. As in JavaScript, resolve and reject come as a pair, and
 * only the first call for a pair counts. A new promise has pair 0, and each thenable that it adopts
 * gets a pair of its own. */
int lg_promise_resolve(lg_promise *promise, uint32_t pair, lg_result result);
/* The number of the pair that counts now. */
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
 * names the steps. With no binding, a list is an lg_values. */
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

/* ---- The other parts ---- */

#include "loopglass/chance.h"
#include "loopglass/inspect.h"
/* These use the two above. */
#include "loopglass/asyncio.h"
#include "loopglass/browser.h"
#include "loopglass/ffi.h"
#include "loopglass/io.h"
#include "loopglass/language.h"
#include "loopglass/policy.h"
#include "loopglass/ports.h"
#include "loopglass/recording.h"
#include "loopglass/rules.h"
#include "loopglass/workers.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
