/* The rules in which engines differ. This is a part of loopglass.h: include that.
 *
 * Start from an engine's rules, change some, and put them in lg_options. docs/rules.md says which
 * engine has which. */
#ifndef LOOPGLASS_RULES_H
#define LOOPGLASS_RULES_H

typedef enum lg_drain {
  LG_DRAIN_CALLBACK, /* microtasks run after every callback */
  LG_DRAIN_BATCH,    /* only after the last of the callbacks that the host runs together */
} lg_drain;

typedef enum lg_task_source {
  LG_SOURCE_TIMER,
  LG_SOURCE_MESSAGE,
  LG_SOURCE_NETWORK
} lg_task_source;

#define LG_TASK_SOURCES 3
#define LG_MAX_CLAMP_AFTER 6
#define LG_MAX_RULE_MS 60000

struct lg_rules {
  /* ---- Node and pages ---- */
  lg_drain drain;
  uint32_t microtask_budget;    /* after this many in a row the loop goes on; 0 for no limit */
  uint32_t await_ticks;         /* 1, or 3 to wrap the awaited promise in another */
  uint32_t least_delay_ms;      /* a shorter delay becomes this */
  uint32_t timer_resolution_ms; /* timers fall due on multiples of this; 0 for any time */

  /* ---- Node: zeros on a page ---- */
  bool timers_first;     /* a turn begins with its timers, and doesn't end with them */
  bool timer_handles;    /* each timer list, and each timer without a ref, is a libuv timer */
  bool fatal_rejections; /* a rejection that no listener hears is an uncaught exception */

  /* ---- Pages: zeros on Node ---- */
  uint32_t clamp_ms;         /* the least delay of a timer that is nested deeper than clamp_after */
  uint32_t clamp_after;      /* up to LG_MAX_CLAMP_AFTER */
  uint32_t timer_batch_ms;   /* one task runs the due timers for this long; 0 for a task each */
  bool timer_leeway;         /* long timers may run a little late, so as to wake together */
  bool interval_drift;       /* an interval counts from its last round, and not from its first */
  bool message_bursts;       /* after one message, all the port's others become tasks at once */
  bool close_drops_messages; /* a closed port loses the messages that it had received */
  /* A MutationObserver that gets a record while it waits to be called is called once more. */
  bool observer_repeats;
  /* A task's priority reaches a yield through every microtask, thenables included. */
  bool thenables_inherit;
  /* For each lg_task_source: its tasks go before those of any lower rank. From 0, which is that of
   * all other tasks, up to LG_TASK_SOURCES. */
  uint8_t source_ranks[3];
};

/* For "node", "node10", "browser" or "firefox"; otherwise NULL. Sets *host unless that is NULL. */
const lg_rules *lg_rules_of(const char *engine, lg_host_kind *host);
const lg_rules *lg_loop_rules(const lg_loop *loop);
/* For lg_binding.report: whether the error is only a warning, which no run will fail with. */
bool lg_loop_warns(const lg_loop *loop);

#endif
