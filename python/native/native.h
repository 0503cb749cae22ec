/* The part of the binding that runs once per callback, and so uses CPython's API and not CFFI.
 * It converts and calls; the core decides every order. Each core value is a PyObject. */
#ifndef LGPY_NATIVE_H
#define LGPY_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/slab.h"
#include "glue.h"

#if PY_VERSION_HEX < 0x030B0000
#include <frameobject.h>
static inline int PyFrame_GetLasti(PyFrameObject *frame) { return frame->f_lasti * 2; }
static inline PyObject *PyFrame_GetGenerator(PyFrameObject *frame) {
  return Py_XNewRef(frame->f_gen);
}
#endif

typedef struct lgpy_site_table {
  struct lgpy_site *slots;
  size_t capacity;
  PyObject *list; /* of (name, rejection handler's name, code, instruction) */
} lgpy_site_table;

/* How often the program has read the virtual clock, in this step and at this time. */
typedef struct lgpy_readings {
  uint64_t count, step;
  int64_t time_ns;
} lgpy_readings;

typedef struct lgpy_loop {
  PyObject_HEAD
  lg_loop *core;
  PyThreadState *waiting_thread;
  PyObject *interrupt; /* an exception, such as Ctrl-C, that ends run() unheard */
  PyObject *factory;   /* loop.Promise */
  /* On the virtual clock, a dict whose keys are the coroutines that have not finished. */
  PyObject *unfinished;
  PyObject *snapshot, *spare_context;
  PyObject *locate; /* for JavaScript: turns a callback's name into (name, file, line) */
  lg_slab timers;   /* the memory of each lgpy_timer */
  /* Where its PrintedLines, which may outlive it, point to `core`. Or NULL. */
  lg_loop **printing_core;
  lgpy_site_table sites;
  lgpy_readings readings;
  bool is_virtual;
  lgpy_promise_marks marks;
  lgpy_watcher *watcher; /* while the loop runs and its code is followed */
  bool suspending;       /* the running coroutine is pausing at an `await` */
  bool spawned;          /* some coroutine has been started */
} lgpy_loop;

typedef struct lgpy_timer {
  PyObject_HEAD
  lgpy_loop *loop; /* outlives the timer, which only the loop and the handle hold */
  lg_timer core;
} lgpy_timer;

typedef struct lgpy_handle {
  PyObject_HEAD
  lgpy_loop *loop;
  lgpy_timer *timer;
} lgpy_handle;

typedef struct lgpy_promise {
  PyObject_HEAD
  lg_promise core; /* holds a reference to its loop's lgpy_loop */
  PyObject *weak_references;
} lgpy_promise;

extern PyTypeObject lgpy_loop_type, lgpy_timer_type, lgpy_handle_type, lgpy_promise_type,
    lgpy_factory_type, lgpy_resolver_type, lgpy_awaiter_type, lgpy_port_type, lgpy_stream_type,
    lgpy_lines_type, lgpy_router_type;

#define LGPY_METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define LGPY_KEYWORDS (METH_FASTCALL | METH_KEYWORDS)

static inline lgpy_loop *lgpy_loop_of(const lg_loop *core) { return lg_loop_data(core); }

static inline PyObject *lgpy_object(void *value) { return value ? value : Py_None; }

/* Python reads a member that is NULL as None, so either means that it is not set. */
static inline bool lgpy_is_set(PyObject *member) { return member && member != Py_None; }

/* ---- module.c ---- */

/* The start of an object that refers to just one other. Such types share these two slots. */
typedef struct lgpy_holder {
  PyObject_HEAD
  PyObject *held;
} lgpy_holder;
int lgpy_holder_traverse(PyObject *self, visitproc visit, void *arg);
void lgpy_holder_dealloc(PyObject *self);

/* Calls a function of binding/hooks.py, with arguments as for Py_BuildValue. */
PyObject *lgpy_hook(const char *name, const char *format, ...);

typedef struct lgpy_strings {
  PyObject *name, *then, *label, *resolve, *reject, *sleep, *drive, *cr_frame, *cr_await, *write,
      *none, *package_path;
} lgpy_strings;
extern lgpy_strings lgpy_text;

/* ---- errors.c ---- */

/* Raises the exception, and takes over the reference. NULL means that making it raised another,
 * which stands. Always returns NULL. */
PyObject *lgpy_raise(PyObject *exception);
PyObject *lgpy_raise_status(int status, const char *function);
/* Gives `object`, or releases it and raises the status. */
PyObject *lgpy_unless_failed(void *object, int status, const char *function);
/* The raised exception, which is then no longer raised. */
PyObject *lgpy_take_exception(void);
/* Keeps the raised exception for run() to raise. */
void lgpy_interrupt(lgpy_loop *loop);
/* The raised exception as an LG_THROW, or as an LG_ABORT if it is one like KeyboardInterrupt. */
lg_result lgpy_catch(lgpy_loop *loop);
/* After an LG_ABORT, raises the kept exception in the Python caller. Always returns NULL. */
PyObject *lgpy_raise_interrupt(lgpy_loop *loop);

#include "context.h"

/* ---- callback.c ---- */

/* The arguments of a scheduling call. */
typedef struct lgpy_call {
  const char *name;
  PyObject *const *args;
  Py_ssize_t count;
  PyObject *keywords;
} lgpy_call;

/* Reads label=, and the one other keyword that the call may have. Both are borrowed. */
bool lgpy_read_keywords(const lgpy_call *call, PyObject **label, const char *other_name,
                        PyObject **other);
bool lgpy_check_label(const char *name, PyObject *label);
bool lgpy_check_callable(const char *name, PyObject *function);
/* lgpy_bind, for any call. */
bool lgpy_bind_fully(lgpy_loop *loop, const lgpy_call *call, Py_ssize_t first_extra,
                     PyObject *label, lg_callback *callback);
lg_result lgpy_call_with_one_or_none(lg_loop *core, const lg_callback *self, lg_result input);

/* A callback for the call's first argument, with the arguments from `first_extra` on. */
static inline bool lgpy_bind(lgpy_loop *loop, const lgpy_call *call, Py_ssize_t first_extra,
                             PyObject *label, lg_callback *callback) {
  bool is_bare = call->count == first_extra && !call->keywords && !label;
  if (!is_bare || !loop->core || !Py_TYPE(call->args[0])->tp_call) {
    return lgpy_bind_fully(loop, call, first_extra, label, callback);
  }
  PyObject *context = lgpy_context_snapshot(loop);
  if (!context) return false;
  *callback = (lg_callback){
      .fn = lgpy_call_with_one_or_none, .data = Py_NewRef(call->args[0]), .context = context};
  return true;
}

/* As JavaScript does, leaves out the arguments that a plain function has no parameters for. */
PyObject *lgpy_call_trimmed(PyObject *function, PyObject *const *args, Py_ssize_t count);
/* Takes the result of a call, which may be NULL, and starts it if it is a coroutine. */
lg_result lgpy_finish_call(lgpy_loop *loop, PyObject *result);

/* ---- binding.c ---- */

extern const lg_binding lgpy_binding;
/* Says how a value resolves a promise, taking its reference. NULL means the raised exception. */
lg_result lgpy_resolution(lgpy_loop *loop, PyObject *value);

/* ---- sites.c ---- */

uint32_t lgpy_describe(lg_loop *core, const lg_callback *callback);
/* The number of the site that has these names and this place; 0 with an exception raised. */
uint32_t lgpy_site_number(lgpy_loop *loop, PyObject *name, PyObject *second_name, PyObject *code,
                          int instruction);

/* ---- jobs.c ---- */

extern PyMethodDef lgpy_job_functions[];
/* The callback of a JavaScript job. */
lg_result lgpy_run_job(lg_loop *core, const lg_callback *self, lg_result input);
uint32_t lgpy_job_site(const lg_callback *callback);
PyObject *lgpy_job_name(const lg_callback *callback);

/* ---- tasks.c ---- */

PyObject *lgpy_post_task(lgpy_loop *self, PyObject *const *args, Py_ssize_t count,
                         PyObject *keywords);
PyObject *lgpy_yield(lgpy_loop *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords);

/* ---- watch.c; only for a loop with a watcher ---- */

PyObject *lgpy_call_unwatched(PyObject *module, PyObject *const *args, Py_ssize_t count);
/* True if the loop should stop. */
bool lgpy_watch_between_steps(lgpy_loop *loop);
typedef bool (*lgpy_advance)(lgpy_loop *loop, const lg_callback *task, PyObject *context);
/* Calls `advance`, which runs the task's coroutine to its next `await`. */
bool lgpy_watch_task(lgpy_loop *loop, const lg_callback *task, PyObject *context,
                     lgpy_advance advance);

/* ---- promise_marks.c; only for a loop with marks.of_core ---- */

void lgpy_mark_made(lgpy_promise *promise, PyObject *maker);

/* ---- time_functions.c ---- */

PyObject *lgpy_follow_time(PyObject *module, PyObject *args);
/* Virtual clock only. Lets time pass for a program that does nothing but wait for it. */
bool lgpy_note_reading(lgpy_loop *loop);

/* ---- quickjs.c ---- */

extern PyMethodDef lgpy_quickjs_functions[];

/* ---- work.c ---- */

extern PyTypeObject lgpy_work_type;
extern PyMethodDef lgpy_work_functions[];
int lgpy_visit_waiting_work(lg_loop *core, lg_visitor visit, void *state);

/* ---- columns.c ---- */

PyObject *lgpy_column(PyObject *module, PyObject *args);

/* ---- stack.c ---- */

PyObject *lgpy_stack_room(PyObject *module, PyObject *reserve);

/* ---- The types ---- */

extern PyMethodDef lgpy_scheduling_methods[];
/* False, with an exception raised, for a loop that __init__ has not opened. */
bool lgpy_is_open(const lgpy_loop *loop);
bool lgpy_read_delay(const char *name, PyObject *delay, double *delay_ms);
lgpy_timer *lgpy_timer_new(lgpy_loop *loop);
lgpy_handle *lgpy_handle_new(lgpy_loop *loop);
/* `maker` is a name or a coroutine, after which a recording calls the promise; or NULL. */
lgpy_promise *lgpy_promise_by(lgpy_loop *loop, PyObject *maker);
static inline lgpy_promise *lgpy_promise_new(lgpy_loop *loop) {
  return lgpy_promise_by(loop, NULL);
}
/* Resolves the promise for a Python caller, and takes over the result's reference. */
bool lgpy_resolve(lgpy_promise *promise, uint32_t pair, lg_result result);
PyObject *lgpy_file_call(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *lgpy_simulate_file(PyObject *module, PyObject *args);
PyObject *lgpy_resolve_promise(PyObject *module, PyObject *const *args, Py_ssize_t count);
/* The callback of `then`: data is for a value, args for a reason. */
lg_result lgpy_run_handler(lg_loop *core, const lg_callback *self, lg_result input);
/* Calls data with no arguments, for a result that resolves a promise. */
lg_result lgpy_run_resolving(lg_loop *core, const lg_callback *self, lg_result input);
bool lgpy_make_resolvers(lgpy_promise *promise, PyObject *resolvers[2]);
PyObject *lgpy_resolver_name(PyObject *resolver);
/* Calls function(resolve, reject). */
lg_result lgpy_call_executor(lgpy_promise *promise, PyObject *function);
PyObject *lgpy_factory_new(lgpy_loop *loop);
PyObject *lgpy_awaiter_new(PyObject *promise);
PyObject *lgpy_spawn(lgpy_loop *loop, PyObject *coroutine, PyObject *label);

#endif
