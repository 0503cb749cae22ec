/* The loop's state, shared by the layers inside the library. */
#ifndef LG_LOOP_H
#define LG_LOOP_H

#include "base/list.h"
#include "base/slab.h"
#include "core/mailbox.h"
#include "core/outside.h"
#include "core/timer_lists.h"
#include "loopglass.h"
#include "platform/platform.h"
#include "record/chooser.h"
#include "record/clock.h"
#include "record/recorder.h"

/* Every job that the loop holds is in one of these lists or in a timer list, so closing,
 * garbage collection and lg_loop_entries need no help from hosts or back ends. Lists that
 * show as one queue stand in the order in which they run. */
typedef enum lg_list_name {
  LG_LIST_SCRIPT,
  LG_LIST_EMITTING, /* listeners of the loop event being emitted */
  LG_LIST_TICKS,
  LG_LIST_MICROTASKS,
  LG_LIST_IO,
  LG_LIST_CHECKING, /* this check phase's snapshot of the immediates */
  LG_LIST_IMMEDIATES,
  LG_LIST_CLOSING, /* this close phase's snapshot */
  LG_LIST_CLOSES,
  LG_LIST_TASKS, /* this and the next seven: one for each browser_level */
  LG_LIST_INPUT,
  LG_LIST_BLOCKING_YIELDS,
  LG_LIST_BLOCKING,
  LG_LIST_VISIBLE_YIELDS,
  LG_LIST_VISIBLE,
  LG_LIST_BACKGROUND_YIELDS,
  LG_LIST_BACKGROUND,
  LG_LIST_ANIMATING, /* this frame's snapshot */
  LG_LIST_ANIMATIONS,
  LG_LIST_IDLING, /* this idle period's snapshot */
  LG_LIST_IDLE,
  LG_LIST_WAITING, /* I/O in flight */
  LG_LIST_VISIBLE_COUNT,
  LG_LIST_REJECTED = LG_LIST_VISIBLE_COUNT, /* rejected with no handler, not yet reported */
  LG_LIST_REPORTING,                        /* the batch of those being reported */
  LG_LIST_HANDLED_LATE,
  LG_LIST_PORT_CLOSERS, /* what open ports will call once closed */
  LG_LIST_LISTENERS,    /* one for each lg_loop_event */
  LG_LIST_COUNT = LG_LIST_LISTENERS + LG_LOOP_EVENT_COUNT,
} lg_list_name;

/* Every message port is in one of these lists. */
typedef struct lg_ports {
  lg_link open, ready, closing, closed;
  union lg_port_slot *slots; /* the ports by number, which is all that a job has room for */
  size_t slot_count, slot_capacity;
  size_t unused_slot; /* plus one; 0 for none */
  lg_port *serving;
  size_t batch_left;
  bool signalled; /* some port was, since the last walk began */
} lg_ports;

struct lg_loop {
  lg_binding binding;
  void *data;
  const struct lg_host *host;
  void *host_state;
  const lg_outside *outside;
  struct lg_io *io;

  uintptr_t thread;
  unsigned fork_count;
  bool closed, running;

  lg_link lists[LG_LIST_COUNT];
  lg_timer_lists timers;
  lg_slab jobs;
  lg_mailbox mailbox;
  lg_ports ports;
  lg_link peers, notices;   /* see workers/peer.h */
  struct lg_member *member; /* among other virtual loops, or NULL */
  size_t holds;             /* ref'd timers, immediates and I/O, and lg_loop_hold */
  size_t once_holds;        /* those of them that are LG_ROLE_ONCE */

  lg_clock clock;
  lg_chooser chooser;
  lg_recorder recorder;

  /* The host sets these as it hands out a job. */
  lg_phase phase;
  lg_reason reason;
  bool by_chance;
  uint8_t inherited; /* becomes the host_state of each new job */

  lg_job *current; /* the running job, which is in no list */
  lg_job stand_in; /* is current in place of a timer whose memory may go away */
  lg_loop_event emitting;
  lg_limits limits;
  uint64_t steps;
  bool polled;      /* in this call of lg_loop_run */
  bool spun;        /* the last turn did not sleep */
  bool touched;     /* something was scheduled since lg_loop_run last returned */
  int pending_stop; /* makes lg_loop_run return after this callback; 0 for none */
  bool failed;
  bool was_interrupted; /* the last run was */
  void *error;

  lg_promise *promises_to_free;
  bool freeing_promises;
};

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
