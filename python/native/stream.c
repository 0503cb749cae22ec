/* StreamHandle: the fast path between an lg_stream and the user's code. It delivers a chunk to a
 * waiting reader or listener, and carries out a plain write. It passes everything else to its
 * owner, a Python object of io/handle.py. */
#include "native.h"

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

static bool is_set(PyObject *member) { return member && member != Py_None; }

static PyObject *tell_owner(handle *self, const lg_io_event *event, PyObject *chunk) {
  if (event->kind == LG_IO_CLOSE) self->core = NULL;
  return PyObject_CallMethod(self->owner, "_heard", "iiO", (int)event->kind, event->error,
                             lgpy_object(chunk));
}

static PyObject *hand_over(handle *self, const lg_io_event *event, PyObject *chunk) {
  if (!chunk || !is_set(self->listener)) return tell_owner(self, event, chunk);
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
  if (event->size && !(chunk = PyBytes_FromStringAndSize(event->bytes, (Py_ssize_t)event->size))) {
    return lgpy_catch(loop);
  }
  if (chunk && self->may_wait && is_set(self->reader) &&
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

lg_callback lgpy_stream_callback(uintptr_t object, uintptr_t label) {
  PyObject *context = lgpy_context_snapshot(((handle *)object)->loop);
  if (context) return (lg_callback){hear, lgpy_retain(object), NULL, context, lgpy_retain(label)};
  PyErr_Clear();
  return (lg_callback){0};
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
  if (self->may_wait && !is_set(self->reader) && is_usable(self)) {
    Py_XSETREF(self->reader, Py_NewRef(promise));
    return promise;
  }
  return PyObject_CallMethod(self->owner, "_read", "(N)", promise);
}

static PyObject *new_handle(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  lgpy_loop *loop = NULL;
  PyObject *owner = NULL;
  if (!PyArg_ParseTuple(args, "O!O", &lgpy_loop_type, &loop, &owner)) return NULL;
  handle *self = lgpy_is_open(loop) ? (handle *)type->tp_alloc(type, 0) : NULL;
  if (!self) return NULL;
  self->loop = (lgpy_loop *)Py_NewRef((PyObject *)loop);
  self->owner = Py_NewRef(owner);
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
  Py_CLEAR(self->listener);
  Py_CLEAR(self->reader);
  return 0;
}

static void dealloc(handle *self) {
  PyObject_GC_UnTrack(self);
  clear(self);
  Py_DECREF(self->owner);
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
    {"write", LGPY_METHOD(write_), METH_O,
     "write($self, data, /)\n--\n\nSends bytes or text. False means: wait for drain()."},
    {"read", LGPY_METHOD(read_), METH_NOARGS,
     "read($self, /)\n--\n\nA promise of the next chunk, or of b\"\" at the end."},
    {0},
};

static PyMemberDef members[] = {
    {"listener", T_OBJECT, offsetof(handle, listener), 0, NULL},
    {"reader", T_OBJECT, offsetof(handle, reader), 0, NULL},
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
