/* The state that a loop has on any host. The host's own state lies just behind it. */
#ifndef LG_LOOP_H
#define LG_LOOP_H

#include "base/invariant.h"
#include "base/list.h"
#include "base/slab.h"
#include "core/mailbox.h"
#include "core/outside.h"
#include "loopglass.h"
#include "platform/platform.h"
#include "record/chooser.h"
#include "record/clock.h"
#include "record/recorder.h"

/* Keeps a function out of its caller, which would otherwise save registers on every call. */
#define LG_APART __attribute__((noinline))
/* The same, for one that seldom runs. */
#define LG_RARE __attribute__((cold, noinline))

/* The lists of jobs that every loop has. A pending job is in one of these or in one of its host's,
 * which is how closing, garbage collection and lg_loop_entries find it. */
typedef enum lg_list_name {
  LG_LIST_SCRIPT,
  LG_LIST_EMITTING, /* listeners of the loop event being emitted */
  LG_LIST_MICROTASKS,
  LG_LIST_WAITING, /* I/O in flight, and messages in an inbox */
  /* No snapshot shows the rest. */
  LG_LIST_REJECTED,     /* promises rejected with no handler, not yet reported */
  LG_LIST_REPORTING,    /* those of them that are being reported */
  LG_LIST_HANDLED_LATE, /* promises that got a handler after their report */
  LG_LIST_UNHEARD,  /* reported promises that fail the run unless they get a handler after all */
  LG_LIST_POLICIES, /* these two hold at most one job each, by lg_policy_kind */
  LG_LIST_POOL_POLICY,
  LG_LIST_LISTENERS, /* one list for each lg_loop_event */
  LG_LIST_COUNT = LG_LIST_LISTENERS + LG_LOOP_EVENT_COUNT,
} lg_list_name;

/* See core/policy.c. */
typedef struct lg_steering {
  bool replays[2];   /* for each lg_policy_kind: the plan holds its choices */
  bool has_departed; /* the last job was not the one that the host handed out */
  uint32_t wanted;   /* the ticket given to lg_loop_step_to */
  uint32_t last_ticket;
  const lg_entries *ready; /* while a policy is being asked */
  size_t chosen;
} lg_steering;

struct lg_loop {
  lg_binding binding;
  lg_call call; /* These two complete a binding that lg_loop_open was given. */
  lg_make make;
  lg_link values; /* each lg_values that the plain binding has made */
  void *data;
  const lg_host *host;
  const lg_outside *outside;
  struct lg_io *io;
  lg_rules rules;
  uint64_t budget_left; /* how many more microtasks may run in a row */

  uintptr_t thread;
  unsigned fork_count;
  bool closed, running;

  lg_link lists[LG_LIST_COUNT];
  lg_slab jobs;
  lg_mailbox mailbox;
  lg_link open_ports, closed_ports; /* the open ones in the order in which they were made */
  lg_port *serving_port;            /* the one whose message is being handled */
  lg_link peers, notices;           /* see workers/peer.h */
  struct lg_member *member;         /* its place among simulated workers, or NULL */
  size_t holds;           /* how many things keep the loop alive: timers, I/O, lg_loop_hold */
  size_t immediate_holds; /* those of them that wait for no time and no I/O */

  lg_clock clock;
  lg_chooser chooser;
  lg_recorder recorder;
  bool is_steered; /* something other than the host may choose the next job */
  lg_steering steering;

  /* The host sets these as it hands out a job. */
  lg_phase phase;
  lg_reason reason;
  bool by_chance;
  uint8_t inherited; /* becomes the host_state of each new job */

  lg_job *current; /* the running job, which is in no list */
  lg_job stand_in; /* a copy of the running timer, if its caller may free the original */
  lg_loop_event emitting;
  lg_limits limits;
  uint64_t steps;
  bool polled;          /* lg_wait has been called in this lg_loop_run */
  bool spun;            /* the last turn did not sleep */
  bool touched;         /* something was scheduled since the last poll, or since a run returned */
  int pending_stop;     /* makes lg_loop_run return after this callback; 0 for none */
  int stop;             /* what the host gave to lg_stop_run */
  bool failed;          /* there is an `error`, or a promise in LG_LIST_UNHEARD */
  bool has_error;       /* no listener heard `error`. It came after those promises */
  bool warns;           /* see lg_loop_warns */
  bool was_interrupted; /* the last run gave LG_STOP_INTERRUPTED */
  void *error;

  lg_promise *promises_to_free;
  bool freeing_promises;
};

static inline bool lg_has(const lg_loop *loop, lg_list_name list) {
  return !lg_list_empty(&loop->lists[list]);
}

static inline void lg_renew_budget(lg_loop *loop) {
  loop->budget_left = loop->rules.microtask_budget ? loop->rules.microtask_budget : UINT64_MAX;
}

static inline bool lg_is_forked(const lg_loop *loop) { return loop->fork_count != lg_forks; }

static inline int lg_check_caller(const lg_loop *loop) {
  if (lg_is_forked(loop)) return LG_EFORKED;
  return loop->thread == lg_thread_id() ? 0 : LG_ETHREAD;
}

static inline int lg_check(const lg_loop *loop) {
  return loop->closed ? LG_ECLOSED : lg_check_caller(loop);
}

/* Releasing a value, and every binding call that allocates, may run any code, which may use the
 * loop. So they come before or after a change to the loop's state, never in the middle. */
static inline void lg_release(const lg_loop *loop, void *value) {
  if (value) loop->binding.release(value);
}

static inline void *lg_retain(const lg_loop *loop, void *value) {
  if (value) loop->binding.retain(value);
  return value;
}

/* The binding of a C program. */
extern const lg_binding lg_plain_binding;

#endif
