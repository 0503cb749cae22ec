/* Follows the user's code with a trace function written in C. If the thread has one already, such
 * as a debugger's, ours passes every event on to it, and sys.gettrace() stays as it was. */
#include "native.h"

static _Thread_local lgpy_watcher *current;
static _Thread_local Py_tracefunc earlier;

static int trace(PyObject *object, PyFrameObject *frame, int what, PyObject *arg);

static void set_trace(Py_tracefunc function) {
  PyObject *object = Py_XNewRef(PyThreadState_Get()->c_traceobj);
  PyEval_SetTrace(function, object);
  Py_XDECREF(object);
}

/* Installs our trace function. It is needed again after each sys.settrace(), which breakpoint() and
 * a debugger's "continue" call. */
static void go_in_front(void) {
  Py_tracefunc installed = PyThreadState_Get()->c_tracefunc;
  if (installed == trace) return;
  earlier = installed;
  set_trace(trace);
}

static void step_aside(void) {
  if (PyThreadState_Get()->c_tracefunc == trace) set_trace(earlier);
}

static bool has_work(const lgpy_watcher *watcher) {
  return watcher && (watcher->check || watcher->marks_left >= 0 || watcher->lines_to_look);
}

void lgpy_watch(lgpy_watcher *watcher) {
  watcher->outer = current;
  lgpy_loop_of(watcher->core)->watcher = current = watcher;
  if (has_work(watcher)) go_in_front();
}

void lgpy_unwatch(lgpy_watcher *watcher) {
  if (lgpy_loop_of(watcher->core)->watcher != watcher) return;
  lgpy_loop_of(watcher->core)->watcher = NULL;
  current = watcher->outer;
  if (!current) step_aside();
}

static void set_tracing_depth(int depth) {
  PyThreadState *thread = PyThreadState_Get();
  thread->tracing = depth; /* The rest makes the interpreter take note of it. */
#if PY_VERSION_HEX >= 0x030B0000
  PyThreadState_EnterTracing(thread);
  PyThreadState_LeaveTracing(thread);
#else
  thread->cframe->use_tracing = !depth && (thread->c_tracefunc || thread->c_profilefunc);
#endif
}

/* The other stack starts with no watcher, and in no trace function. */
bool lgpy_call_apart(uintptr_t loop, uintptr_t function) {
  lgpy_watcher *watcher = current;
  int tracing_depth = lgpy_tracing_depth();
  current = NULL;
  set_tracing_depth(0);
  PyObject *result = function ? PyObject_CallNoArgs((PyObject *)function) : NULL;
  if (!result) lgpy_interrupt((lgpy_loop *)loop);
  current = watcher;
  if (has_work(current)) go_in_front();
  if (!current) step_aside();
  set_tracing_depth(tracing_depth);
  Py_XDECREF(result);
  return result != NULL;
}

/* Tracing slows every instruction several times over, also in code that the watcher ignores. */
PyObject *lgpy_call_unwatched(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  if (!count) return PyErr_Format(PyExc_TypeError, "call_unwatched() needs a function");
#if PY_VERSION_HEX >= 0x030B0000
  PyThreadState *thread = PyThreadState_Get();
  if (thread->c_tracefunc == trace && !earlier && !thread->c_profilefunc) {
    PyThreadState_EnterTracing(thread);
    PyObject *result = PyObject_Vectorcall(args[0], args + 1, (size_t)count - 1, NULL);
    PyThreadState_LeaveTracing(thread);
    return result;
  }
#endif
  return PyObject_Vectorcall(args[0], args + 1, (size_t)count - 1, NULL);
}

bool lgpy_mark_stack(lgpy_watcher *watcher, lg_mark code, uint32_t site, int64_t line) {
  if (watcher->marks_left >= 0) watcher->marks_left--;
  if (watcher->marks_left < 0) return false;
  lg_record_mark(watcher->core, (uint8_t)code, site, line);
  return true;
}

/* Ends a call to one of the watcher's Python methods. A RecursionError in it is dropped, so that a
 * program that overflows its stack gets its own error. */
static int finish_hook(PyObject *result) {
  Py_XDECREF(result);
  if (result) return 0;
  if (!PyErr_ExceptionMatches(PyExc_RecursionError)) return -1;
  PyErr_Clear();
  return 0;
}

static int report_lines(PyFrameObject *frame, PyObject *flag) {
  static PyObject *name;
  if (!name && !(name = PyUnicode_InternFromString("f_trace_lines"))) return -1;
  return PyObject_SetAttr((PyObject *)frame, name, flag);
}

/* The record of the frame's function. It is NULL for a library's code and, with an exception
 * raised, on failure. */
static lgpy_function *function_of(lgpy_watcher *watcher, PyFrameObject *frame, bool learn) {
  PyCodeObject *code = PyFrame_GetCode(frame);
  Py_DECREF(code); /* the frame has it */
  if (code == watcher->last_code) return watcher->last_function;
  PyObject *key = PyLong_FromVoidPtr(code);
  if (!key) return NULL;
  PyObject *address = PyDict_GetItem(watcher->functions, key);
  if (!address && learn && !finish_hook(PyObject_CallMethod(watcher->owner, "learn", "O", code))) {
    address = PyDict_GetItem(watcher->functions, key);
  }
  Py_DECREF(key);
  if (!address) return NULL;
  watcher->last_code = code;
  return watcher->last_function = PyLong_AsVoidPtr(address);
}

static lgpy_line *line_of(const lgpy_function *function, int number) {
  int index = number - function->first_line;
  return index >= 0 && index < function->line_count ? &function->lines[index] : NULL;
}

static void make_newest(lgpy_watcher *watcher, lgpy_line *line) {
  if (line == watcher->newest) return;
  if (line->older) line->older->newer = line->newer;
  if (line->newer) line->newer->older = line->older;
  line->older = watcher->newest;
  line->newer = NULL;
  if (line->older) line->older->newer = line;
  watcher->newest = line;
}

/* Notes that the frame's line is running now, from the frame's present instruction. */
static lgpy_line *touch(lgpy_watcher *watcher, lgpy_function *function, PyFrameObject *frame) {
  int number = PyFrame_GetLineNumber(frame);
  lgpy_line *line = line_of(function, number);
  if (!line) return NULL;
  line->last = (lgpy_moment){++watcher->tick, lg_loop_recording(watcher->core).count,
                             lg_now_ns(watcher->core), watcher->step};
  line->instruction = PyFrame_GetLasti(frame);
  line->number = number;
  line->function = function->index;
  make_newest(watcher, line);
  return line;
}

static void on_line(lgpy_watcher *watcher, lgpy_function *function, PyFrameObject *frame) {
  lgpy_mark_stack(watcher, LG_MARK_LINE, function->site, PyFrame_GetLineNumber(frame));
  lgpy_line *line = watcher->check ? touch(watcher, function, frame) : NULL;
  if (!line || (!line->started && line->first.tick && line->first.step == watcher->step)) return;
  line->ran_earlier = !line->started && line->first.tick;
  line->started = false;
  line->first = line->last;
}

/* The coroutine or async generator that the frame belongs to, borrowed; or NULL. */
static PyObject *awaitable_of(PyFrameObject *frame) {
  PyObject *owner = PyFrame_GetGenerator(frame);
  Py_XDECREF(owner); /* it is running, and so stays alive */
  return owner && !PyGen_CheckExact(owner) ? owner : NULL;
}

/* Whether this is an `await f()` that the check has seen before, and so need not see again. */
static bool is_known_direct_await(lgpy_watcher *watcher, PyFrameObject *frame,
                                  PyObject *coroutine) {
  PyFrameObject *caller = PyFrame_GetBack(frame);
  lgpy_function *function = caller ? function_of(watcher, caller, false) : NULL;
  PyObject *origin = function ? PyObject_GetAttrString(coroutine, "cr_origin") : NULL;
  bool is_known = false;
  if (origin && PyTuple_Check(origin) && PyTuple_GET_SIZE(origin)) {
    PyObject *made_at = PyTuple_GET_ITEM(origin, 0); /* file, line, name */
    lgpy_line *line = line_of(function, (int)PyLong_AsLong(PyTuple_GET_ITEM(made_at, 1)));
    is_known = line && line->direct_await == PyFrame_GetLasti(caller) &&
               PyTuple_GET_ITEM(made_at, 2) == ((PyCodeObject *)watcher->last_code)->co_name;
    if (is_known) line->started = true;
  }
  PyErr_Clear(); /* on failure, the caller asks the check in Python */
  Py_XDECREF(origin);
  Py_XDECREF(caller);
  return is_known;
}

static int on_call(lgpy_watcher *watcher, lgpy_function *function, PyFrameObject *frame) {
  /* Coverage switches lines off in the files that it doesn't measure. */
  if (earlier && report_lines(frame, Py_True)) return -1;
  if (function->counts_instructions &&
      PyObject_SetAttrString((PyObject *)frame, "f_trace_opcodes", Py_True))
    return -1;
  lgpy_mark_stack(watcher, LG_MARK_CALL, function->site, 0);
  if (PyFrame_GetLasti(frame) != function->entry_instruction) {
    lgpy_mark_stack(watcher, LG_MARK_LINE, function->site, PyFrame_GetLineNumber(frame));
    if (watcher->check) touch(watcher, function, frame);
    return 0;
  }
  PyObject *coroutine = watcher->check && watcher->task ? awaitable_of(frame) : NULL;
  if (!coroutine || !PyCoro_CheckExact(coroutine)) return 0;
  if (is_known_direct_await(watcher, frame, coroutine)) return 0;
  return finish_hook(
      PyObject_CallMethod(watcher->check, "started", "OOO", frame, coroutine, watcher->task));
}

/* Whether nothing else is queued, as is usual. If so, it makes no difference that Python goes on
 * after this `await` at once, where JavaScript would queue a microtask. */
static bool runs_alone(const lgpy_watcher *watcher, PyObject *value) {
  if (value && (Py_IS_TYPE(value, &lgpy_promise_type) || PyCoro_CheckExact(value))) return false;
  return watcher->task_is_step && !watcher->wants_pauses && !watcher->wants_steps &&
         !lg_microtasks_queued(watcher->core);
}

static int on_inline_return(lgpy_watcher *watcher, PyFrameObject *frame, PyObject *value) {
  PyFrameObject *awaiter = PyFrame_GetBack(frame);
  lgpy_function *function = awaiter ? function_of(watcher, awaiter, false) : NULL;
  int status = PyErr_Occurred() ? -1 : 0;
  if (function && !runs_alone(watcher, value)) {
    status = finish_hook(PyObject_CallMethod(watcher->check, "returned", "OOOO", frame, awaiter,
                                             lgpy_object(value), watcher->task));
  }
  if (function) touch(watcher, function, awaiter);
  Py_XDECREF(awaiter);
  return status;
}

static int on_return(lgpy_watcher *watcher, lgpy_function *function, PyFrameObject *frame,
                     PyObject *value) {
  lgpy_mark_stack(watcher, LG_MARK_RETURN, function->site, 0);
  PyObject *awaitable = watcher->check && watcher->task ? awaitable_of(frame) : NULL;
  if (!awaitable || awaitable == watcher->task || lgpy_loop_of(watcher->core)->suspending) return 0;
  return on_inline_return(watcher, frame, value);
}

int64_t lgpy_real_ns(void) {
#if PY_VERSION_HEX >= 0x030D0000
  PyTime_t now_ns = 0;
  PyTime_PerfCounterRaw(&now_ns);
  return now_ns;
#else
  return _PyTime_GetPerfCounter();
#endif
}

/* A screen (see watch.h) is entered or left. An import's time is taken off the clock, because it is
 * mostly loopglass loading a feature at first use. */
static void on_screen(lgpy_watcher *watcher, const lgpy_function *screen, bool is_call) {
  watcher->screens += is_call ? 1 : -1;
  if (!screen->is_import || watcher->screens != (int)is_call) return;
  int64_t now_ns = lgpy_real_ns();
  if (!is_call) lg_discount_ns(watcher->core, now_ns - watcher->screened_ns);
  watcher->screened_ns = now_ns;
}

static int count_line(lgpy_watcher *watcher, PyFrameObject *frame) {
  if (!watcher->lines_to_look) return 0;
  if (--watcher->lines_to_look) return 0;
  watcher->lines_to_look = 1; /* until look() says otherwise: the stack may be too deep for it */
  return finish_hook(PyObject_CallMethod(watcher->owner, "look", "O", frame));
}

static int trace(PyObject *object, PyFrameObject *frame, int what, PyObject *arg) {
  if (earlier) {
    if (earlier(object, frame, what, arg)) return -1;
    go_in_front();
  }
  lgpy_watcher *watcher = current;
  if (what == PyTrace_OPCODE && watcher) return count_line(watcher, frame);
  bool is_call = what == PyTrace_CALL;
  if (!has_work(watcher) || (!is_call && what != PyTrace_LINE && what != PyTrace_RETURN)) return 0;
  lgpy_function *function = function_of(watcher, frame, is_call);
  if (!function && PyErr_Occurred()) return -1;
  if (!function) return is_call && !earlier ? report_lines(frame, Py_False) : 0;
  if (!function->site && what != PyTrace_LINE) on_screen(watcher, function, is_call);
  if (!function->site || watcher->screens > 0) return 0;
  if (is_call) return on_call(watcher, function, frame);
  if (what == PyTrace_RETURN) return on_return(watcher, function, frame, arg);
  on_line(watcher, function, frame);
  return count_line(watcher, frame);
}

bool lgpy_watch_between_steps(lgpy_loop *loop) {
  lgpy_watcher *watcher = loop->watcher;
  if (lg_running_event(loop->core) != LG_NO_ID) return false;
  if (has_work(watcher)) {
    go_in_front();
  } else if (!watcher->outer) {
    step_aside();
  }
  if (watcher->wants_steps && finish_hook(PyObject_CallMethod(watcher->check, "stepped", NULL))) {
    lgpy_interrupt(loop);
  }
  watcher->step++;
  watcher->screens = 0;
  return watcher->wants_stop;
}

bool lgpy_watch_task(lgpy_loop *loop, const lg_callback *task, PyObject *context,
                     lgpy_advance advance) {
  lgpy_watcher *watcher = loop->watcher;
  void *outer_task = watcher->task;
  watcher->task = task->data;
  bool outer_is_step = watcher->task_is_step;
  watcher->task_is_step = task->fn != NULL;
  bool advanced = advance(loop, task, context);
  watcher->task = outer_task;
  watcher->task_is_step = outer_is_step;
  if (!advanced || !(watcher->wants_steps || watcher->wants_pauses)) return advanced;
  return !finish_hook(PyObject_CallMethod(watcher->check, "left", "OO", task->data, task->args));
}

int lgpy_tracing_depth(void) { return PyThreadState_Get()->tracing; }

bool lgpy_is_handled(uintptr_t promise) {
  return lg_promise_is_handled(&((lgpy_promise *)promise)->core);
}
