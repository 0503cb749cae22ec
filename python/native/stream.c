/* StreamHandle: what lies between an lg_stream and the user's code. It delivers a chunk to a
 * waiting reader or listener, and makes the calls that each message or connection needs. It passes
 * every other event to its owner, a Python object of io/handle.py. */
#include "chunk.h"

#include <structmember.h>

typedef struct handle {
  PyObject_HEAD
  lg_stream *core; /* NULL before it is opened and once it is closed */
  lgpy_loop *loop;
  PyObject *owner;
  PyObject *listener; /* gets each chunk, or is None */
  PyObject *reader;   /* the promise of a read() that waits, or None */
  char may_wait;      /* read() may wait here: nothing is unread, and more may come */
} handle;

static PyObject *tell_owner(handle *self, const lg_io_event *event, PyObject *chunk) {
  static const char *const methods[] = {[LG_IO_OPEN] = "_got_open",   [LG_IO_DATA] = "_got_data",
                                        [LG_IO_END] = "_got_end",     [LG_IO_DRAIN] = "_got_drain",
                                        [LG_IO_ERROR] = "_got_error", [LG_IO_CLOSE] = "_got_close"};
  static PyObject *names[sizeof methods / sizeof *methods];
  if (event->kind == LG_IO_CLOSE) self->core = NULL;
  PyObject **name = &names[event->kind];
  if (!*name && !(*name = PyUnicode_InternFromString(methods[event->kind]))) return NULL;
  if (event->kind == LG_IO_ERROR) {
    return PyObject_CallMethod(self->owner, methods[LG_IO_ERROR], "i", event->error);
  }
  return PyObject_VectorcallMethod(*name, (PyObject *[]){self->owner, chunk}, chunk ? 2 : 1, NULL);
}

static PyObject *hand_over(handle *self, const lg_io_event *event, PyObject *chunk) {
  if (!chunk || !lgpy_is_set(self->listener)) return tell_owner(self, event, chunk);
  PyObject *listener = Py_NewRef(self->listener);
  PyObject *result = lgpy_call_trimmed(listener, &chunk, 1);
  Py_DECREF(listener);
  return result;
}

static lg_result hear(lg_loop *core, const lg_callback *callback, lg_result input) {
  handle *self = callback->data;
  lgpy_loop *loop = lgpy_loop_of(core);
  const lg_io_event *event = input.value;
  PyObject *chunk = NULL;
  if (lg_chunk_room(event) && !(chunk = lgpy_chunk_of(event))) return lgpy_catch(loop);
  if (chunk && !PyBytes_GET_SIZE(chunk)) {
    Py_DECREF(chunk);
    return LG_OK(NULL);
  }
  if (chunk && self->may_wait && lgpy_is_set(self->reader) &&
      Py_IS_TYPE(self->reader, &lgpy_promise_type)) {
    lgpy_promise *reader = (lgpy_promise *)self->reader;
    self->reader = Py_NewRef(Py_None);
    bool resolved = lgpy_resolve(reader, 0, LG_OK(chunk));
    Py_DECREF(reader);
    return resolved ? LG_OK(NULL) : lgpy_catch(loop);
  }
  PyObject *context = lgpy_context_enter(loop, callback->context);
  if (!context && event->kind == LG_IO_CLOSE) self->core = NULL;
  lg_result result = lgpy_finish_call(loop, context ? hand_over(self, event, chunk) : NULL);
  if (context) lgpy_context_leave(loop, context);
  Py_XDECREF(chunk);
  return result;
}

static lg_callback callback_of(handle *self, PyObject *context, PyObject *label) {
  return (lg_callback){hear, Py_NewRef((PyObject *)self), NULL, Py_NewRef(context),
                       Py_NewRef(label)};
}

lg_callback lgpy_stream_callback(uintptr_t object, uintptr_t label) {
  PyObject *context = lgpy_context_snapshot(((handle *)object)->loop);
  if (!context) {
    PyErr_Clear();
    return (lg_callback){0};
  }
  lg_callback callback = callback_of((handle *)object, context, (PyObject *)label);
  Py_DECREF(context);
  return callback;
}

lg_stream **lgpy_stream_slot(uintptr_t object) { return &((handle *)object)->core; }

static bool is_usable(const handle *self) { return self->core && !lg_loop_check(self->loop->core); }

static PyObject *write_(handle *self, PyObject *data) {
  int status =
      PyBytes_CheckExact(data) && is_usable(self)
          ? lg_stream_write(self->core, PyBytes_AS_STRING(data), (size_t)PyBytes_GET_SIZE(data))
          : -EINVAL;
  if (status >= 0) return PyBool_FromLong(status);
  return PyObject_CallMethod(self->owner, "_write", "(O)", data);
}

static PyObject *read_(handle *self, PyObject *unused) {
  PyObject *promise = (PyObject *)lgpy_promise_new(self->loop);
  if (!promise) return NULL;
  if (self->may_wait && !lgpy_is_set(self->reader) && is_usable(self)) {
    Py_XSETREF(self->reader, Py_NewRef(promise));
    return promise;
  }
  return PyObject_CallMethod(self->owner, "_read", "(N)", promise);
}

/* ---- read() and write(), lent to the owner's class so that no Python frame is between ---- */

static PyObject *call_on_handle(PyObject *(*method)(handle *, PyObject *), PyObject *owner,
                                PyObject *argument) {
  static PyObject *name;
  if (!name && !(name = PyUnicode_InternFromString("_handle"))) return NULL;
  PyObject *found = PyObject_GetAttr(owner, name);
  if (!found) return NULL;
  PyObject *result = Py_IS_TYPE(found, &lgpy_stream_type)
                         ? method((handle *)found, argument)
                         : PyErr_Format(PyExc_TypeError, "this stream has no handle");
  Py_DECREF(found);
  return result;
}

static PyObject *owner_write(PyObject *owner, PyObject *data) {
  return call_on_handle(write_, owner, data);
}

static PyObject *owner_read(PyObject *owner, PyObject *unused) {
  return call_on_handle(read_, owner, NULL);
}

static PyObject *lend_methods(PyObject *unused, PyObject *class) {
  static PyMethodDef lent[] = {
      {"write", owner_write, METH_O,
       "write($self, data, /)\n--\n\n"
       "Sends bytes, or text as UTF-8. False asks you to wait for drain() before more."},
      {"read", owner_read, METH_NOARGS,
       "read($self, /)\n--\n\nA promise of the next chunk, or of b\"\" at the end."}};
  if (!PyType_Check(class)) return PyErr_Format(PyExc_TypeError, "lend_methods() needs a class");
  for (size_t i = 0; i < Py_ARRAY_LENGTH(lent); i++) {
    PyObject *method = PyDescr_NewMethod((PyTypeObject *)class, &lent[i]);
    int failed = !method || PyObject_SetAttrString(class, lent[i].ml_name, method);
    Py_XDECREF(method);
    if (failed) return NULL;
  }
  Py_RETURN_NONE;
}

/* ---- The core's calls. They give 0 once the stream or its loop is closed. ---- */

static bool may_call(const handle *self, int *status) {
  *status = lg_loop_check(self->loop->core);
  if (*status != LG_ECLOSED) return !*status && self->core;
  *status = 0;
  return false;
}

static PyObject *result_of(Py_ssize_t status) {
  return status < 0 ? lgpy_raise_status((int)status, NULL) : PyLong_FromSsize_t(status);
}

#define FORWARD(name, call)                                      \
  static PyObject *name(handle *self, PyObject *argument) {      \
    int status = 0;                                              \
    return result_of(may_call(self, &status) ? (call) : status); \
  }

FORWARD(destroy, lg_stream_destroy(self->core))
FORWARD(end, lg_stream_end(self->core))
FORWARD(flush, lg_stream_flush(self->core))
FORWARD(needs_drain, lg_stream_needs_drain(self->core))
FORWARD(pause_, lg_stream_pause(self->core, argument == Py_True))
FORWARD(set_ref, lg_stream_set_ref(self->core, argument == Py_True))
FORWARD(unsent, (Py_ssize_t)lg_stream_unsent(self->core))

/* Making a callback may run the collector, and so any code. So it comes before the checks. */
static PyObject *name_steps(handle *self, PyObject *const *args, Py_ssize_t count) {
  if (count != 2) return PyErr_Format(PyExc_TypeError, "name_steps() needs a kind and a label");
  long kind = PyLong_AsLong(args[0]);
  if (PyErr_Occurred() || !lgpy_check_label("on", args[1])) return NULL;
  PyObject *context = lgpy_context_snapshot(self->loop);
  if (!context) return NULL;
  int status = 0;
  if (may_call(self, &status)) {
    status = lg_stream_on(self->core, (lg_io_kind)kind, callback_of(self, context, args[1]));
  }
  Py_DECREF(context);
  return result_of(status);
}

/* Returns the status, for the caller to raise. */
static PyObject *accept_(handle *self, PyObject *const *args, Py_ssize_t count) {
  if (count != 2 || !Py_IS_TYPE(args[0], &lgpy_stream_type) || self->core) {
    return PyErr_Format(PyExc_TypeError, "accept() needs a new handle, a listener and a label");
  }
  const handle *listener = (handle *)args[0];
  PyObject *context =
      lgpy_check_label("accept", args[1]) ? lgpy_context_snapshot(self->loop) : NULL;
  if (!context) return NULL;
  int status = -EAGAIN;
  if (listener->loop == self->loop && is_usable(listener)) {
    status = lg_stream_accept(listener->core, callback_of(self, context, args[1]), &self->core);
  }
  Py_DECREF(context);
  return PyLong_FromLong(status);
}

/* ---- The type ---- */

static PyObject *new_handle(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  lgpy_loop *loop = NULL;
  PyObject *owner = NULL;
  if (!PyArg_ParseTuple(args, "O!O", &lgpy_loop_type, &loop, &owner)) return NULL;
  handle *self = lgpy_is_open(loop) ? (handle *)type->tp_alloc(type, 0) : NULL;
  if (!self) return NULL;
  self->loop = (lgpy_loop *)Py_NewRef((PyObject *)loop);
  self->owner = Py_NewRef(owner);
  self->listener = Py_NewRef(Py_None);
  self->reader = Py_NewRef(Py_None);
  return (PyObject *)self;
}

static int traverse(handle *self, visitproc visit, void *arg) {
  Py_VISIT(self->loop);
  Py_VISIT(self->owner);
  Py_VISIT(self->listener);
  Py_VISIT(self->reader);
  return 0;
}

static int clear(handle *self) {
  Py_XSETREF(self->owner, Py_NewRef(Py_None));
  Py_XSETREF(self->listener, Py_NewRef(Py_None));
  Py_XSETREF(self->reader, Py_NewRef(Py_None));
  return 0;
}

static void dealloc(handle *self) {
  PyObject_GC_UnTrack(self);
  Py_DECREF(self->owner);
  Py_XDECREF(self->listener);
  Py_XDECREF(self->reader);
  Py_DECREF(self->loop);
  Py_TYPE(self)->tp_free(self);
}

PyObject *lgpy_resolve_promise(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  if (count < 2 || !Py_IS_TYPE(args[0], &lgpy_promise_type)) {
    return PyErr_Format(PyExc_TypeError, "resolve_promise() needs a promise and a value");
  }
  lg_result outcome = {count > 2 && args[2] == Py_True ? LG_THROW : LG_VALUE, Py_NewRef(args[1])};
  return lgpy_resolve((lgpy_promise *)args[0], 0, outcome) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {
    {"lend_methods", lend_methods, METH_O | METH_STATIC, NULL},
    {"accept", LGPY_METHOD(accept_), METH_FASTCALL, NULL},
    {"destroy", LGPY_METHOD(destroy), METH_NOARGS, NULL},
    {"end", LGPY_METHOD(end), METH_NOARGS, NULL},
    {"flush", LGPY_METHOD(flush), METH_NOARGS, NULL},
    {"name_steps", LGPY_METHOD(name_steps), METH_FASTCALL, NULL},
    {"needs_drain", LGPY_METHOD(needs_drain), METH_NOARGS, NULL},
    {"pause", LGPY_METHOD(pause_), METH_O, NULL},
    {"set_ref", LGPY_METHOD(set_ref), METH_O, NULL},
    {"unsent", LGPY_METHOD(unsent), METH_NOARGS, NULL},
    {0},
};

/* The interpreter reaches a T_OBJECT_EX member directly, and any other through a descriptor. */
static PyMemberDef members[] = {
    {"listener", T_OBJECT_EX, offsetof(handle, listener), 0, NULL},
    {"reader", T_OBJECT_EX, offsetof(handle, reader), 0, NULL},
    {"may_wait", T_BOOL, offsetof(handle, may_wait), 0, NULL},
    {0},
};

PyTypeObject lgpy_stream_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.StreamHandle",
    .tp_basicsize = sizeof(handle),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = new_handle,
    .tp_traverse = (traverseproc)traverse,
    .tp_clear = (inquiry)clear,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
    .tp_members = members,
};
