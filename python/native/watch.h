/* Follows the user's Python code while a loop runs: records its calls and lines, and tells the
 * check when a coroutine starts or returns. The check, in trace/coroutine_check.py, finds where
 * plain coroutines change the order from JavaScript's. trace/watch.py owns these structs. */
#ifndef LGPY_WATCH_H
#define LGPY_WATCH_H

#include "loopglass.h"

typedef struct lgpy_moment {
  uint64_t tick; /* counts the lines of user code that have begun, from 1 */
  uint32_t event;
  int64_t time_ns;
  uint64_t step;
} lgpy_moment;

typedef struct lgpy_line {
  /* Its first run in a step, not counting runs whose coroutines have been started. */
  lgpy_moment first;
  lgpy_moment last;                /* when it last began, or went on after an `await` */
  int instruction;                 /* the instruction from which it did */
  int number, function;            /* its line number, and its lgpy_function.index */
  struct lgpy_line *older, *newer; /* in the order of `last` */
  int direct_await; /* an instruction known to await what this line has just made, or 0 */
  bool started;     /* a coroutine made here was started since the line last ran */
  bool ran_earlier; /* it ran in an earlier step, and no coroutine of that run was started */
} lgpy_line;

typedef struct lgpy_function {
  /* 0 for a screen: a function whose callees aren't followed, as it imports or runs a loop. */
  uint32_t site;
  int index, entry_instruction, first_line, line_count;
  lgpy_line *lines;
  bool is_import;
  bool counts_instructions; /* each instruction counts as a line toward lines_to_look */
} lgpy_function;

/* The state of one loop's Watcher. The Python object owns all that this points to. */
typedef struct lgpy_watcher {
  lg_loop *core;
  void *owner;     /* has learn(code), which adds to functions */
  void *functions; /* dict: id(code) -> address of its lgpy_function, or 0 for a library's */
  void *check;     /* a CoroutineCheck, or NULL */
  int64_t marks_left;
  int64_t lines_to_look; /* after this many more, the owner's look(frame) is called; 0 for never */
  uint64_t tick, step;
  lgpy_line *newest;
  /* Set by the check: to hear when a task pauses, to hear when a step ends, to stop the loop. */
  bool wants_pauses, wants_steps, wants_stop;
  /* private */
  struct lgpy_watcher *outer;
  void *task, *last_code;
  bool task_is_step; /* it was resumed, so no other code is left in the step */
  lgpy_function *last_function;
  int screens;
  int64_t screened_ns; /* when the outermost screen was entered */
} lgpy_watcher;

/* Starts or stops following this thread; calls nest. A debugger's or coverage's trace function goes
 * on working. Stopping does nothing if it has stopped already. */
void lgpy_watch(lgpy_watcher *watcher);
void lgpy_unwatch(lgpy_watcher *watcher);
/* Records a call, line or return. False once marks_left is used up. */
bool lgpy_mark_stack(lgpy_watcher *watcher, lg_mark code, uint32_t site, int64_t line);
/* How many trace functions this thread is in. In one, as at a debugger's prompt, none is called. */
int lgpy_tracing_depth(void);
/* time.perf_counter_ns(), without a running simulation being asked first. */
int64_t lgpy_real_ns(void);
bool lgpy_is_handled(uintptr_t promise);

#endif
