/* AsyncioBase: the methods of an asyncio loop that tasks and futures call all the time. */
#include "asyncio.h"

#include <math.h>
#include <structmember.h>

/* A real clock moves on by at least this between two lines of Python. */
#define LINE_SECONDS 1e-7

aio_world aio;
/* The string that last named `context`. Task's own is not interned before Python 3.12. */
static PyObject *context_keyword;

static bool is_open(const aio_loop *self) {
  return (self->core && !self->closed) || PyErr_Format(PyExc_RuntimeError, "Event loop is closed");
}

/* A call's arguments by position, with the leading ones moved there if they came by name. */
typedef struct call {
  const char *method, *time_name; /* time_name is NULL if it takes no time */
  PyObject *const *args;
  Py_ssize_t count;
  PyObject *context, *moved[2];
} call;

static bool read_rare_keywords(call *self, PyObject *keywords) {
  const char *names[] = {self->time_name, "callback"};
  Py_ssize_t first = !self->time_name;
  PyObject *const *values = self->args + self->count;
  Py_ssize_t named = 0;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(keywords); i++) {
    PyObject *name = PyTuple_GET_ITEM(keywords, i);
    Py_ssize_t at = first + self->count;
    while (at < 2 && PyUnicode_CompareWithASCIIString(name, names[at])) at++;
    if (at < 2) {
      self->moved[at - first] = values[i];
      named++;
    } else if (!PyUnicode_CompareWithASCIIString(name, "context")) {
      self->context = values[i];
      Py_XSETREF(context_keyword, Py_NewRef(name));
    } else {
      return PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R",
                          self->method, name);
    }
  }
  if (!named) return true;
  if (self->count) self->moved[0] = self->args[0];
  self->args = self->moved;
  self->count += named;
  return true;
}

static inline bool read_call(aio_loop *loop, call *self, PyObject *keywords) {
  if (keywords && PyTuple_GET_SIZE(keywords) == 1 &&
      PyTuple_GET_ITEM(keywords, 0) == context_keyword) {
    self->context = self->args[self->count];
  } else if (keywords && !read_rare_keywords(self, keywords)) {
    return false;
  }
  Py_ssize_t at = self->time_name != NULL;
  if (self->count <= at)
    return PyErr_Format(PyExc_TypeError, "%s() needs a callback", self->method);
  if (!is_open(loop)) return false;
  if (!loop->debug) return true;
  PyObject *checked =
      PyObject_CallMethod((PyObject *)loop, "_check_call", "Os", self->args[at], self->method);
  Py_XDECREF(checked);
  return checked != NULL;
}

/* In debug mode a handle knows where it was made. */
static PyObject *with_origin(aio_loop *loop, PyObject *handle) {
  if (!handle || !loop->debug) return handle;
  return PyObject_CallMethod(aio.hooks, "with_origin", "N", handle);
}

static PyObject *queued(PyObject *handle, int status) {
  if (!status) return handle;
  Py_DECREF(handle);
  if (status == LG_ECLOSED) return PyErr_Format(PyExc_RuntimeError, "Event loop is closed");
  return lgpy_raise_status(status, NULL);
}

static inline PyObject *soon(aio_loop *self, call *given, PyObject *keywords) {
  if (!read_call(self, given, keywords)) return NULL;
  PyObject *handle =
      with_origin(self, aio_handle_new(self, NULL, given->args, given->count, given->context));
  if (!handle) return NULL;
  lg_callback callback = {.fn = aio_run_handle, .data = Py_NewRef(handle)};
  return queued(handle, lg_call_soon(self->core, &callback, aio_job_of(handle)));
}

static PyObject *call_soon(aio_loop *self, PyObject *const *args, Py_ssize_t count,
                           PyObject *keywords) {
  return soon(self, &(call){.method = "call_soon", .args = args, .count = count}, keywords);
}

/* The core lets go of the GIL only to sleep, so any thread that has it may use the queue. */
static PyObject *call_soon_threadsafe(aio_loop *self, PyObject *const *args, Py_ssize_t count,
                                      PyObject *keywords) {
  call given = {.method = "call_soon_threadsafe", .args = args, .count = count};
  /* Before 3.12 Python doesn't tell the guard that a thread starts. */
  if (self->core && self->engine->is_virtual && lg_loop_check(self->core) == LG_ETHREAD) {
    return PyErr_Format(PyExc_RuntimeError,
                        "a real thread can't call into a simulation: use asyncio.to_thread()");
  }
  PyObject *handle = soon(self, &given, keywords);
  if (handle) lg_asyncio_wake(self->core);
  return handle;
}

static PyObject *add_callback(aio_loop *self, PyObject *handle) {
  if (!is_open(self)) return NULL;
  if (!PyObject_TypeCheck(handle, aio.plain_handle_type)) {
    return PyErr_Format(PyExc_TypeError, "a Handle is needed, not %R", handle);
  }
  lg_job *job = NULL;
  lg_callback callback = {
      .fn = aio_run_plain_handle, .data = Py_NewRef(handle), .args = Py_NewRef((PyObject *)self)};
  return queued(Py_NewRef(Py_None), lg_call_soon(self->core, &callback, &job));
}

/* ---- Time ---- */

static bool read_seconds(const call *given, double *seconds) {
  PyObject *time = given->args[0];
  if (time == Py_None) return PyErr_Format(PyExc_TypeError, "%s cannot be None", given->time_name);
  *seconds = PyLong_CheckExact(time) ? PyLong_AsDouble(time) : PyFloat_AsDouble(time);
  return *seconds != -1 || !PyErr_Occurred();
}

/* Beyond the end of the clock in either direction, it stays just beyond. */
static int64_t ns_from(double seconds) {
  const double most_ns = 1.1 * (double)(LG_MAX_TIME_MS * LG_NS_PER_MS);
  const double half = 0.5;
  double ns = isnan(seconds) ? 0 : seconds * NS_PER_SECOND;
  if (ns < 0) return (int64_t)(ns < -most_ns ? -most_ns : ns - half);
  return (int64_t)(ns > most_ns ? most_ns : ns + half);
}

static PyObject *set_timer(aio_loop *self, const call *given, PyObject *when, int64_t due_ns,
                           uint64_t reading) {
  PyObject *handle =
      when ? aio_handle_new(self, when, given->args + 1, given->count - 1, given->context) : NULL;
  if (!(handle = with_origin(self, handle))) return NULL;
  lg_callback callback = {.fn = aio_run_handle, .data = Py_NewRef(handle)};
  return queued(handle, lg_call_at(self->core, due_ns, reading, &callback, aio_job_of(handle)));
}

static PyObject *call_later(aio_loop *self, PyObject *const *args, Py_ssize_t count,
                            PyObject *keywords) {
  call given = {.method = "call_later", .time_name = "delay", .args = args, .count = count};
  double delay = 0;
  if (!read_call(self, &given, keywords) || !read_seconds(&given, &delay)) return NULL;
  int64_t delay_ns = ns_from(delay);
  int64_t due_ns = lg_asyncio_time_ns(self->core, delay_ns < 0 ? 0 : delay_ns) + delay_ns;
  bool is_endless = delay_ns > LG_MAX_TIME_MS * LG_NS_PER_MS;
  double when = is_endless ? delay : (double)(self->origin_ns + due_ns) / NS_PER_SECOND;
  return set_timer(self, &given, PyFloat_FromDouble(when), due_ns, ++self->readings);
}

static PyObject *call_at(aio_loop *self, PyObject *const *args, Py_ssize_t count,
                         PyObject *keywords) {
  call given = {.method = "call_at", .time_name = "when", .args = args, .count = count};
  double when = 0;
  if (!read_call(self, &given, keywords) || !read_seconds(&given, &when)) return NULL;
  if (given.args[0] != self->last_when) {
    self->last_reading = self->readings;
    Py_XSETREF(self->last_when, Py_NewRef(given.args[0]));
  }
  int64_t due_ns = ns_from(when) - self->origin_ns;
  return set_timer(self, &given, Py_NewRef(given.args[0]), due_ns, self->last_reading);
}

static bool is_expiry_check(void) {
  PyFrameObject *frame = PyEval_GetFrame();
  PyObject *code = frame ? (PyObject *)PyFrame_GetCode(frame) : NULL;
  Py_XDECREF(code);
  return code == aio.expiry_check;
}

static PyObject *time_(aio_loop *self, PyObject *unused) {
  if (!self->core) return PyErr_Format(PyExc_RuntimeError, "the loop has not been initialised");
  if (!self->engine->is_virtual) {
    return PyFloat_FromDouble((double)(self->origin_ns + lg_now_ns(self->core)) / NS_PER_SECOND);
  }
  /* A timeout that is shorter than a line takes has expired by the time that it asks. */
  if (is_expiry_check()) {
    return PyFloat_FromDouble((double)lg_now_ns(self->core) / NS_PER_SECOND + LINE_SECONDS);
  }
  if (!lgpy_note_reading(self->engine)) return NULL;
  self->readings++;
  double now = (double)lg_asyncio_time_ns(self->core, -1) / NS_PER_SECOND;
  return PyFloat_FromDouble(now > self->reached ? now : self->reached);
}

/* ---- The rest ---- */

static PyObject *create_future(aio_loop *self, PyObject *unused) {
  PyObject *keywords = self->future_keywords;
  keywords = keywords ? Py_NewRef(keywords) : Py_BuildValue("{sO}", "loop", self);
  PyObject *none = keywords ? PyTuple_New(0) : NULL;
  PyTypeObject *type = aio.future_type;
  PyObject *future = none ? type->tp_new(type, none, NULL) : NULL;
  if (future && type->tp_init(future, none, keywords)) Py_CLEAR(future);
  Py_XDECREF(none);
  Py_XDECREF(keywords);
  return future;
}

static PyObject *get_debug(aio_loop *self, PyObject *unused) {
  return Py_NewRef(self->debug ? Py_True : Py_False);
}

static PyObject *attach(aio_loop *self, PyObject *args) {
  lgpy_loop *engine = NULL;
  int records = 0;
  if (!PyArg_ParseTuple(args, "O!p", &lgpy_loop_type, &engine, &records)) return NULL;
  if (self->engine) return PyErr_Format(PyExc_RuntimeError, "the loop is initialised already");
  if (!lgpy_is_open(engine) || (records && !(self->tasks = PyDict_New()))) return NULL;
  if (!(self->future_keywords = Py_BuildValue("{sO}", "loop", self))) return NULL;
  self->engine = (lgpy_loop *)Py_NewRef((PyObject *)engine);
  self->core = engine->core;
  self->origin_ns = lg_asyncio_origin_ns(self->core);
  Py_RETURN_NONE;
}

static int clear(aio_loop *self) {
  self->closed = true;
  Py_CLEAR(self->future_keywords);
  Py_CLEAR(self->last_when);
  Py_CLEAR(self->tasks);
  return 0;
}

static PyObject *detach(aio_loop *self, PyObject *unused) {
  clear(self);
  Py_RETURN_NONE;
}

static int traverse(aio_loop *self, visitproc visit, void *arg) {
  Py_VISIT(self->engine);
  Py_VISIT(self->future_keywords);
  Py_VISIT(self->last_when);
  Py_VISIT(self->tasks);
  return 0;
}

static void dealloc(aio_loop *self) {
  PyObject_GC_UnTrack(self);
  clear(self);
  Py_XDECREF(self->engine);
  Py_TYPE(self)->tp_free(self);
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  if (!aio.timer_type) return PyErr_Format(PyExc_RuntimeError, "import loopglass.asyncio first");
  return type->tp_alloc(type, 0);
}

static PyMethodDef methods[] = {
    {"call_soon", LGPY_METHOD(call_soon), LGPY_KEYWORDS,
     "call_soon($self, callback, *args, context=None)\n--\n\nCalls it in the next turn."},
    {"call_soon_threadsafe", LGPY_METHOD(call_soon_threadsafe), LGPY_KEYWORDS,
     "call_soon_threadsafe($self, callback, *args, context=None)\n--\n\n"
     "As call_soon, from any thread."},
    {"call_later", LGPY_METHOD(call_later), LGPY_KEYWORDS,
     "call_later($self, delay, callback, *args, context=None)\n--\n\n"
     "Calls it after that many seconds."},
    {"call_at", LGPY_METHOD(call_at), LGPY_KEYWORDS,
     "call_at($self, when, callback, *args, context=None)\n--\n\n"
     "Calls it once time() has reached `when`."},
    {"time", LGPY_METHOD(time_), METH_NOARGS, "time($self)\n--\n\nThe loop's clock, in seconds."},
    {"create_future", LGPY_METHOD(create_future), METH_NOARGS,
     "create_future($self)\n--\n\nAn asyncio.Future of this loop."},
    {"get_debug", LGPY_METHOD(get_debug), METH_NOARGS,
     "get_debug($self)\n--\n\nWhether asyncio's debug mode is on."},
    {"_add_callback", LGPY_METHOD(add_callback), METH_O, NULL},
    {"_attach", LGPY_METHOD(attach), METH_VARARGS, NULL},
    {"_detach", LGPY_METHOD(detach), METH_NOARGS, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"_debug", T_BOOL, offsetof(aio_loop, debug), 0, NULL},
    {"_task_count", T_LONGLONG, offsetof(aio_loop, task_count), 0, NULL},
    {0},
};

PyTypeObject aio_loop_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.AsyncioBase",
    .tp_basicsize = sizeof(aio_loop),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_new = create,
    .tp_traverse = (traverseproc)traverse,
    .tp_clear = (inquiry)clear,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
    .tp_members = members,
};

static PyObject *set_up(PyObject *module, PyObject *args) {
  PyObject *timer = NULL;
  if (aio.timer_type) Py_RETURN_NONE;
  if (!PyArg_ParseTuple(args, "O!O!O!O!O!OO", &PyType_Type, &aio.plain_handle_type, &PyType_Type,
                        &timer, &PyType_Type, &aio.future_type, &PyType_Type, &aio.task_type,
                        &PyTuple_Type, &aio.library_paths, &aio.hooks, &aio.expiry_check)) {
    return NULL;
  }
  Py_INCREF(args); /* It keeps them all, for good. */
  return aio_make_handle_types(timer) ? Py_NewRef(Py_None) : NULL;
}

/* The interpreter calls a C method by a short cut only on an object of the method's very class. */
static PyObject *lend_methods(PyObject *module, PyObject *type) {
  if (!PyType_Check(type) || !PyType_IsSubtype((PyTypeObject *)type, &aio_loop_type)) {
    return PyErr_Format(PyExc_TypeError, "%R is no subclass of AsyncioBase", type);
  }
  for (PyMethodDef *method = methods; method->ml_doc; method++) {
    PyObject *own = PyDescr_NewMethod((PyTypeObject *)type, method);
    int status = own ? PyObject_SetAttrString(type, method->ml_name, own) : -1;
    Py_XDECREF(own);
    if (status) return NULL;
  }
  return Py_NewRef(type);
}

static PyMethodDef functions[] = {
    {"asyncio_lend_methods", lend_methods, METH_O,
     "A class decorator that makes AsyncioBase's public methods the class's own."},
    {"asyncio_setup", set_up, METH_VARARGS, NULL},
    {"asyncio_guard", aio_guard, METH_O,
     "Calls this with each audit event by which the thread would leave a simulation. None ends "
     "that. Returns the function from before."},
    {"asyncio_follow_locks", aio_follow_locks, METH_O,
     "Calls this object's await_lock() and released() for the locks that the thread uses. None "
     "ends that. Returns the object from before."},
    {0},
};

bool lgpy_install_asyncio(void) {
  PyObject *module = PyImport_AddModule("loopglass._native");
  if (module && !PyModule_AddType(module, &aio_loop_type) &&
      !PyModule_AddType(module, &aio_stream_type) && !PyModule_AddFunctions(module, functions)) {
    return true;
  }
  PyErr_WriteUnraisable(NULL);
  return false;
}
