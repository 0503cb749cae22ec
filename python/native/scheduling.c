/* The loop's scheduling methods. */
#include "native.h"

typedef int (*enqueuer)(lg_loop *, lg_callback);
typedef int (*timer_starter)(lg_loop *, lg_timer *, double, lg_callback);

static inline PyObject *enqueue(lgpy_loop *self, const lgpy_call *call, enqueuer add) {
  PyObject *label = NULL;
  lg_callback callback;
  if (call->keywords && !lgpy_read_keywords(call, &label, NULL, NULL)) return NULL;
  if (!lgpy_bind(self, call, 1, label, &callback)) return NULL;
  int status = add(self->core, callback);
  return status ? lgpy_raise_status(status, call->name) : Py_NewRef(Py_None);
}

static PyObject *queue_microtask(lgpy_loop *self, PyObject *const *args, Py_ssize_t count,
                                 PyObject *keywords) {
  return enqueue(self, &(lgpy_call){"queue_microtask", args, count, keywords}, lg_queue_microtask);
}

static PyObject *next_tick(lgpy_loop *self, PyObject *const *args, Py_ssize_t count,
                           PyObject *keywords) {
  return enqueue(self, &(lgpy_call){"next_tick", args, count, keywords}, lg_next_tick);
}

static PyObject *call_threadsafe(lgpy_loop *self, PyObject *const *args, Py_ssize_t count,
                                 PyObject *keywords) {
  return enqueue(self, &(lgpy_call){"call_threadsafe", args, count, keywords}, lg_post);
}

bool lgpy_read_delay(const char *name, PyObject *delay, double *delay_ms) {
  if (!delay) return true;
  *delay_ms = PyLong_CheckExact(delay) ? PyLong_AsDouble(delay) : PyFloat_AsDouble(delay);
  if (*delay_ms != -1 || !PyErr_Occurred()) return true;
  if (!PyErr_ExceptionMatches(PyExc_TypeError)) return false;
  PyErr_Clear();
  return PyErr_Format(PyExc_TypeError, "%s() needs a number of milliseconds as its delay, not %R",
                      name, delay);
}

/* With no `start`, it is an immediate, which has no delay. */
static inline PyObject *start_timer(lgpy_loop *self, const lgpy_call *call, timer_starter start) {
  PyObject *label = NULL;
  PyObject *delay = start && call->count > 1 ? call->args[1] : NULL;
  double delay_ms = 0;
  lg_callback callback;
  if (call->keywords && !lgpy_read_keywords(call, &label, start ? "delay" : NULL, &delay))
    return NULL;
  if (delay && call->count && !lgpy_check_callable(call->name, call->args[0])) return NULL;
  if (!lgpy_is_open(self) || !lgpy_read_delay(call->name, delay, &delay_ms)) return NULL;
  lgpy_handle *handle = lgpy_handle_new(self);
  if (handle && !lgpy_bind(self, call, start ? 2 : 1, label, &callback)) Py_CLEAR(handle);
  if (!handle) return NULL;
  lg_timer *timer = &handle->timer->core;
  int status = start ? start(self->core, timer, delay_ms, callback)
                     : lg_set_immediate(self->core, timer, callback);
  return lgpy_unless_failed(handle, status, call->name);
}

static PyObject *set_timeout(lgpy_loop *self, PyObject *const *args, Py_ssize_t count,
                             PyObject *keywords) {
  return start_timer(self, &(lgpy_call){"set_timeout", args, count, keywords}, lg_set_timeout);
}

static PyObject *set_interval(lgpy_loop *self, PyObject *const *args, Py_ssize_t count,
                              PyObject *keywords) {
  return start_timer(self, &(lgpy_call){"set_interval", args, count, keywords}, lg_set_interval);
}

static PyObject *set_immediate(lgpy_loop *self, PyObject *const *args, Py_ssize_t count,
                               PyObject *keywords) {
  return start_timer(self, &(lgpy_call){"set_immediate", args, count, keywords}, NULL);
}

static PyObject *clear_timer(lgpy_loop *self, PyObject *handle) {
  if (handle == Py_None) Py_RETURN_NONE;
  if (!Py_IS_TYPE(handle, &lgpy_handle_type)) {
    return PyErr_Format(PyExc_TypeError,
                        "to clear a timer, pass the handle that setting it returned, not %R",
                        handle);
  }
  lgpy_timer *timer = ((lgpy_handle *)handle)->timer;
  if (timer->loop != self) return PyErr_Format(PyExc_ValueError, "the timer is another loop's");
  int status = lg_timer_clear(self->core, &timer->core);
  return status ? lgpy_raise_status(status, NULL) : Py_NewRef(Py_None);
}

static lg_result wake(lg_loop *core, const lg_callback *self, lg_result input) {
  lgpy_loop *loop = lgpy_loop_of(core);
  lg_result value = lgpy_resolution(loop, Py_NewRef(lgpy_object(self->args)));
  return lgpy_resolve(self->data, 0, value) ? LG_OK(NULL) : lgpy_catch(loop);
}

static PyObject *sleep_(lgpy_loop *self, PyObject *const *args, Py_ssize_t count,
                        PyObject *keywords) {
  lgpy_call call = {"sleep", args, count, keywords};
  PyObject *label = NULL;
  PyObject *value = count > 1 ? args[1] : NULL;
  double delay_ms = 0;
  if (count > 2) return PyErr_Format(PyExc_TypeError, "sleep() takes a delay and one value");
  if (!lgpy_is_open(self) || !lgpy_read_keywords(&call, &label, "value", &value)) return NULL;
  if (!lgpy_read_delay(call.name, count ? args[0] : NULL, &delay_ms)) return NULL;
  lgpy_timer *timer = lgpy_timer_new(self);
  PyObject *promise = timer ? (PyObject *)lgpy_promise_by(self, lgpy_text.sleep) : NULL;
  int status = 0;
  if (promise) {
    lg_callback callback = {wake, Py_NewRef(promise), Py_XNewRef(value), NULL,
                            Py_NewRef(label ? label : lgpy_text.sleep)};
    status = lg_set_timeout(self->core, &timer->core, delay_ms, callback);
  }
  Py_XDECREF(timer);
  return lgpy_unless_failed(promise, status, call.name);
}

static PyObject *spawn(lgpy_loop *self, PyObject *const *args, Py_ssize_t count,
                       PyObject *keywords) {
  lgpy_call call = {"spawn", args, count, keywords};
  PyObject *label = NULL;
  if (!lgpy_is_open(self) || !lgpy_read_keywords(&call, &label, NULL, NULL)) return NULL;
  if (count == 1 && PyCoro_CheckExact(args[0])) return lgpy_spawn(self, args[0], label);
  /* An async_function gives a promise, and its coroutine is running already. */
  if (count == 1 && Py_IS_TYPE(args[0], &lgpy_promise_type)) return Py_NewRef(args[0]);
  return PyErr_Format(PyExc_TypeError,
                      "spawn() needs one coroutine, as in spawn(work()) where work is an "
                      "`async def`, but got %R",
                      count ? args[0] : Py_None);
}

/* The JavaScript engine drops the exception of a Python function that it calls. This keeps it in
 * loop->interrupt. It is written in C because Ctrl-C can strike a Python function before its `try`
 * begins. */
static PyObject *call_keeping_error(lgpy_loop *loop, PyObject *const *args, Py_ssize_t count) {
  if (PyErr_Occurred()) return NULL;
  if (!count) return PyErr_Format(PyExc_TypeError, "there is nothing to call");
  PyObject *result = PyObject_Vectorcall(args[0], args + 1, count - 1, NULL);
  if (result) return result;
  lgpy_interrupt(loop);
  return PyErr_Format(PyExc_RuntimeError, "the exception is in loop.taken_interrupt");
}

PyMethodDef lgpy_scheduling_methods[] = {
    {"queue_microtask", LGPY_METHOD(queue_microtask), LGPY_KEYWORDS,
     "queue_microtask($self, fn, /, *args, label=None)\n--\n\n"
     "Calls fn(*args) once the running callback is over, before any timer or I/O."},
    {"next_tick", LGPY_METHOD(next_tick), LGPY_KEYWORDS,
     "next_tick($self, fn, /, *args, label=None)\n--\n\n"
     "Node's process.nextTick: like a microtask, but its queue is emptied first."},
    {"call_threadsafe", LGPY_METHOD(call_threadsafe), LGPY_KEYWORDS,
     "call_threadsafe($self, fn, /, *args, label=None)\n--\n\n"
     "From any thread: wakes the loop and calls fn(*args) there, as I/O. See keep_alive()."},
    {"set_timeout", LGPY_METHOD(set_timeout), LGPY_KEYWORDS,
     "set_timeout($self, fn, /, delay=0, *args, label=None)\n--\n\n"
     "Calls fn(*args) after at least `delay` milliseconds. Returns a Timer."},
    {"set_interval", LGPY_METHOD(set_interval), LGPY_KEYWORDS,
     "set_interval($self, fn, /, delay=0, *args, label=None)\n--\n\n"
     "Calls fn(*args) every `delay` milliseconds until cleared. Returns a Timer."},
    {"set_immediate", LGPY_METHOD(set_immediate), LGPY_KEYWORDS,
     "set_immediate($self, fn, /, *args, label=None)\n--\n\n"
     "Node only: calls fn(*args) in the check phase, just after I/O. Returns a Timer."},
    {"clear_timeout", LGPY_METHOD(clear_timer), METH_O,
     "clear_timeout($self, timer, /)\n--\n\nCancels it. Harmless on None or a timer that is done."},
    {"clear_interval", LGPY_METHOD(clear_timer), METH_O,
     "clear_interval($self, timer, /)\n--\n\nStops the interval, even from its own callback."},
    {"clear_immediate", LGPY_METHOD(clear_timer), METH_O,
     "clear_immediate($self, timer, /)\n--\n\nCancels the immediate."},
    {"sleep", LGPY_METHOD(sleep_), LGPY_KEYWORDS,
     "sleep($self, ms=0, /, value=None, *, label=None)\n--\n\n"
     "A promise that a timer resolves with `value` after `ms` milliseconds."},
    {"post_task", LGPY_METHOD(lgpy_post_task), LGPY_KEYWORDS,
     "post_task($self, fn, /, priority='user-visible', *, delay=0, signal=None, label=None)\n--\n\n"
     "Browser only: calls fn() in a task, and returns a promise of its result.\n\n"
     "priority: 'user-blocking', 'user-visible' (that of timers) or 'background'.\n"
     "signal: an AbortSignal that cancels the task and rejects the promise."},
    {"yield_", LGPY_METHOD(lgpy_yield), LGPY_KEYWORDS,
     "yield_($self, /, *, label=None)\n--\n\n"
     "Browser only: await this to let input, frames and more urgent tasks run. The rest of the\n"
     "function keeps its priority, and goes before the other tasks that have it."},
    {"spawn", LGPY_METHOD(spawn), LGPY_KEYWORDS,
     "spawn($self, coroutine, /, *, label=None)\n--\n\n"
     "Runs the coroutine now, up to its first `await`, and returns a promise of its result."},
    {"call_keeping_error", LGPY_METHOD(call_keeping_error), METH_FASTCALL, NULL},
    {0},
};
