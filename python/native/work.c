/* Work on the pool, and what else a queueing experiment does for each job: events at exact times
 * and latencies that a function draws. */
#include "native.h"

/* One call of queue_work(). It has no tp_clear, so it is whole for as long as the loop holds it. */
typedef struct work {
  PyObject_HEAD
  PyObject *function, *args, *context;
  PyObject *outcome; /* what the function returned or raised */
  bool raised;
} work;

static _Thread_local bool is_working;

static int work_traverse(work *self, visitproc visit, void *arg) {
  Py_VISIT(self->function);
  Py_VISIT(self->args);
  Py_VISIT(self->context);
  Py_VISIT(self->outcome);
  return 0;
}

static void work_dealloc(work *self) {
  PyObject_GC_UnTrack(self);
  Py_DECREF(self->function);
  Py_DECREF(self->args);
  Py_XDECREF(self->context);
  Py_XDECREF(self->outcome);
  PyObject_GC_Del(self);
}

PyTypeObject lgpy_work_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.Work",
    .tp_basicsize = sizeof(work),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_traverse = (traverseproc)work_traverse,
    .tp_dealloc = (destructor)work_dealloc,
};

static PyObject *call_function(work *self) {
  if (PyContext_Enter(self->context)) return NULL;
  PyObject *result = PyObject_Call(self->function, self->args, NULL);
  if (result && PyCoro_CheckExact(result)) {
    Py_XDECREF(PyObject_CallMethod(result, "close", NULL));
    Py_CLEAR(result);
    PyErr_SetString(PyExc_TypeError,
                    "the pool runs plain functions: spawn an `async def` on the loop");
  }
  if (PyContext_Exit(self->context)) Py_CLEAR(result);
  return result;
}

static void do_work(void *data, bool cancelled) {
  if (cancelled) return;
  work *self = data;
  PyObject *result = call_function(self);
  self->raised = !result;
  self->outcome = result ? result : lgpy_take_exception();
}

/* Whether a job has left nothing, such as a threading.local value, that the next would find. */
static bool is_as_new(const PyThreadState *thread) {
#if PY_VERSION_HEX >= 0x030D0000
  if (thread->threading_local_key) return false;
#endif
  return !(thread->dict || thread->c_tracefunc || thread->c_profilefunc);
}

/* Making a thread state and contending for the GIL cost many times what a short job does, so jobs
 * that follow each other closely share both. */
static void do_work_on_a_thread(void *data, bool cancelled) {
  PyGILState_STATE state = PyGILState_Ensure();
  do {
    is_working = true;
    do_work(data, cancelled);
    is_working = false;
    Py_DECREF((PyObject *)data);
  } while (!cancelled && is_as_new(PyThreadState_Get()) && lg_take_next_work(&data));
  PyGILState_Release(state);
}

int lgpy_visit_waiting_work(lg_loop *core, lg_visitor visit, void *state) {
  return lg_visit_waiting_work(core, do_work_on_a_thread, visit, state);
}

/* lg_callback.data is a promise, or the pair of functions (resolve, reject); args is the work. */
static lg_result work_done(lg_loop *core, const lg_callback *self, lg_result input) {
  lgpy_loop *loop = lgpy_loop_of(core);
  work *done = self->args;
  PyObject *value = done->raised ? lgpy_raise(Py_NewRef(done->outcome)) : Py_NewRef(done->outcome);
  if (!self->context) {
    lg_result outcome = lgpy_resolution(loop, value);
    if (outcome.kind == LG_ABORT) return outcome;
    return lgpy_resolve(self->data, 0, outcome) ? LG_OK(NULL) : lgpy_catch(loop);
  }
  lg_result outcome = value ? LG_OK(value) : lgpy_catch(loop);
  if (outcome.kind == LG_ABORT) return outcome;
  PyObject *settle = PyTuple_GET_ITEM((PyObject *)self->data, done->raised);
  lg_callback call = {.data = settle, .args = outcome.value, .context = self->context};
  lg_result result = lgpy_call_with_one_or_none(core, &call, input);
  Py_DECREF((PyObject *)outcome.value);
  return result;
}

static work *work_new(PyObject *function, PyObject *args) {
  work *self = (work *)PyType_GenericAlloc(&lgpy_work_type, 0);
  if (!self) return NULL;
  self->function = Py_NewRef(function);
  self->args = Py_NewRef(args);
  if (!(self->context = PyContext_CopyCurrent())) Py_CLEAR(self);
  return self;
}

static bool read_duration(PyObject *given, lg_latency *duration) {
  if (!PyFloat_CheckExact(given)) {
    return PyArg_ParseTuple(given, "dd", &duration->low_ms, &duration->high_ms);
  }
  duration->low_ms = duration->high_ms = PyFloat_AS_DOUBLE(given);
  return true;
}

/* submit_work()'s arguments. SETTLERS is (resolve, reject), or None to get a promise. */
enum { LOOP, FUNCTION, ARGS, DURATION, LABEL, SETTLERS, ARGUMENT_COUNT };

static PyObject *submit_work(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  bool calls = count == ARGUMENT_COUNT && args[SETTLERS] != Py_None;
  if (count != ARGUMENT_COUNT || !PyObject_TypeCheck(args[LOOP], &lgpy_loop_type) ||
      !PyTuple_Check(args[ARGS]) ||
      (calls && !(PyTuple_Check(args[SETTLERS]) && PyTuple_GET_SIZE(args[SETTLERS]) == 2))) {
    return PyErr_Format(PyExc_TypeError, "use loop.queue_work");
  }
  lgpy_loop *loop = (lgpy_loop *)args[LOOP];
  lg_latency duration;
  bool is_timed = args[DURATION] != Py_None;
  if (!lgpy_is_open(loop) || !lgpy_check_callable("queue_work", args[FUNCTION]) ||
      !lgpy_check_label("queue_work", args[LABEL]) ||
      (is_timed && !read_duration(args[DURATION], &duration))) {
    return NULL;
  }
  PyObject *made = calls ? lgpy_context_snapshot(loop) : (PyObject *)lgpy_promise_new(loop);
  work *job = made ? work_new(args[FUNCTION], args[ARGS]) : NULL;
  if (!job) {
    Py_XDECREF(made);
    return NULL;
  }
  PyObject *returned = Py_NewRef(calls ? Py_None : made);
  lg_callback done = {work_done, calls ? Py_NewRef(args[SETTLERS]) : made, job, calls ? made : NULL,
                      Py_NewRef(args[LABEL])};
  /* A pool thread gets a reference of its own. Simulated work only ends if the loop runs, so there
   * a reference that the collector can't see would keep an abandoned loop alive for ever. */
  if (!loop->is_virtual) Py_INCREF(job);
  int status = lg_queue_work(loop->core, loop->is_virtual ? do_work : do_work_on_a_thread, job,
                             is_timed ? &duration : NULL, done);
  return lgpy_unless_failed(returned, status, "queue_work");
}

static PyObject *is_pool_thread(PyObject *module, PyObject *unused) {
  return PyBool_FromLong(is_working);
}

static double draw_latency(lg_loop *core, void *function) {
  lgpy_loop *loop = lgpy_loop_of(core);
  PyObject *drawn = loop->interrupt ? NULL : PyObject_CallOneArg(function, (PyObject *)loop);
  double ms = drawn ? PyFloat_AsDouble(drawn) : 0;
  Py_XDECREF(drawn);
  if (PyErr_Occurred()) lgpy_interrupt(loop);
  return ms;
}

/* The caller keeps the function alive. */
static PyObject *state_drawn_latency(PyObject *module, PyObject *args) {
  lgpy_loop *loop = NULL;
  const char *name = NULL;
  Py_ssize_t size = 0;
  PyObject *function = NULL;
  if (!PyArg_ParseTuple(args, "O!z#O", &lgpy_loop_type, &loop, &name, &size, &function) ||
      !lgpy_is_open(loop)) {
    return NULL;
  }
  int status = lg_simulate_drawn_latency(loop->core, name, draw_latency, function);
  return lgpy_unless_failed(Py_NewRef(Py_None), status, NULL);
}

/* simulate_at(loop, ms, label, fn, *args) */
static PyObject *simulate_at(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  if (count < 4 || !PyObject_TypeCheck(args[0], &lgpy_loop_type) || !PyFloat_Check(args[1])) {
    return PyErr_Format(PyExc_TypeError, "use loop.at");
  }
  lgpy_loop *loop = (lgpy_loop *)args[0];
  PyObject *label = args[2] == Py_None ? NULL : args[2];
  lg_callback callback;
  if (!lgpy_check_label("at", label) ||
      !lgpy_bind(loop, &(lgpy_call){"at", args + 3, count - 3, NULL}, 1, label, &callback)) {
    return NULL;
  }
  double wait_ms = PyFloat_AS_DOUBLE(args[1]) - (double)lg_now_ns(loop->core) / LG_NS_PER_MS;
  lg_latency wait = wait_ms < 0 ? (lg_latency){0} : (lg_latency){wait_ms, wait_ms};
  int status = lg_simulate_io(loop->core, &wait, 0, callback, NULL);
  return lgpy_unless_failed(Py_NewRef(Py_None), status, "at");
}

PyMethodDef lgpy_work_functions[] = {
    {"simulate_at", LGPY_METHOD(simulate_at), METH_FASTCALL, NULL},
    {"state_drawn_latency", state_drawn_latency, METH_VARARGS, NULL},
    {"submit_work", LGPY_METHOD(submit_work), METH_FASTCALL, NULL},
    {"is_pool_thread", is_pool_thread, METH_NOARGS, NULL},
    {0},
};
