/* AsyncioStream: the fast path between an lg_stream and a protocol. It hands a chunk to
 * data_received and carries out a plain write. Everything else goes to its transport, in
 * loopglass/asyncio/transport.py. */
#include "asyncio.h"

#include <structmember.h>

#include "chunk.h"

typedef struct stream {
  PyObject_HEAD
  lg_stream *core; /* NULL before it is opened and once it is closed */
  lgpy_loop *engine;
  PyObject *transport, *context;
  PyObject *receiver; /* the protocol, if data may go straight to it; otherwise None */
  Py_ssize_t room;    /* this much may be unsent before the transport is asked; -1 for none */
} stream;

static lg_result deliver(stream *self, const lg_io_event *event, PyObject *chunk) {
  AIO_NAME(data_received, "data_received");
  bool is_data = PyBytes_GET_SIZE(chunk);
  bool is_direct = is_data && lgpy_is_set(self->receiver);
  PyObject *transport = Py_NewRef(lgpy_object(self->transport));
  PyObject *receiver = Py_NewRef(is_direct ? self->receiver : transport);
  PyObject *result =
      is_direct ? PyObject_CallMethodOneArg(receiver, data_received, chunk)
                : PyObject_CallMethod(receiver, "_heard", "iiO", event->kind, event->error, chunk);
  lg_result outcome = result ? LG_OK(NULL)
                             : aio_catch(self->engine, transport, "_protocol_failed",
                                         is_data ? data_received : Py_None);
  Py_XDECREF(result);
  Py_DECREF(receiver);
  Py_DECREF(transport);
  return outcome;
}

static lg_result hear(lg_loop *core, const lg_callback *callback, lg_result input) {
  stream *self = callback->data;
  const lg_io_event *event = input.value;
  if (event->kind == LG_IO_CLOSE) self->core = NULL;
  if (!lgpy_is_set(self->transport)) return LG_OK(NULL);
  bool expects_bytes = lg_chunk_room(event);
  PyObject *chunk = lgpy_chunk_of(event);
  if (chunk && expects_bytes && !PyBytes_GET_SIZE(chunk)) {
    Py_DECREF(chunk);
    return LG_OK(NULL);
  }
  bool has_entered = chunk && !PyContext_Enter(self->context);
  lg_result outcome = has_entered ? deliver(self, event, chunk) : LG_OK(NULL);
  Py_XDECREF(chunk);
  if (has_entered && !PyContext_Exit(self->context)) return outcome;
  lgpy_interrupt(self->engine);
  return (lg_result){LG_ABORT, NULL};
}

lg_callback lgpy_asyncio_stream_callback(uintptr_t object, uintptr_t label) {
  return (lg_callback){.fn = hear, .data = lgpy_retain(object), .label = lgpy_retain(label)};
}

lg_stream **lgpy_asyncio_stream_slot(uintptr_t object) { return &((stream *)object)->core; }

static PyObject *write_(stream *self, PyObject *data) {
  AIO_NAME(slow_write, "_write");
  if (PyBytes_CheckExact(data) && self->core && !lg_loop_check(self->engine->core)) {
    Py_ssize_t size = PyBytes_GET_SIZE(data);
    if ((Py_ssize_t)lg_stream_unsent(self->core) + size <= self->room &&
        lg_stream_write(self->core, PyBytes_AS_STRING(data), (size_t)size) >= 0) {
      Py_RETURN_NONE;
    }
  }
  if (!lgpy_is_set(self->transport)) Py_RETURN_NONE; /* The connection is lost. */
  return PyObject_CallMethodOneArg(self->transport, slow_write, data);
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  lgpy_loop *engine = NULL;
  if (!PyArg_ParseTuple(args, "O!", &lgpy_loop_type, &engine)) return NULL;
  stream *self = lgpy_is_open(engine) ? (stream *)type->tp_alloc(type, 0) : NULL;
  if (!self) return NULL;
  self->engine = (lgpy_loop *)Py_NewRef((PyObject *)engine);
  self->room = -1;
  if (!(self->context = PyContext_CopyCurrent())) Py_CLEAR(self);
  return (PyObject *)self;
}

static int traverse(stream *self, visitproc visit, void *arg) {
  Py_VISIT(self->engine);
  Py_VISIT(self->transport);
  Py_VISIT(self->context);
  Py_VISIT(self->receiver);
  return 0;
}

static int clear(stream *self) {
  Py_CLEAR(self->transport);
  Py_CLEAR(self->receiver);
  return 0;
}

static void dealloc(stream *self) {
  PyObject_GC_UnTrack(self);
  clear(self);
  Py_XDECREF(self->context);
  Py_DECREF(self->engine);
  Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    {"write", LGPY_METHOD(write_), METH_O, "write($self, data, /)\n--\n\nSends the bytes."},
    {0},
};

static PyMemberDef members[] = {
    {"owner", T_OBJECT, offsetof(stream, transport), 0, NULL},
    {"receiver", T_OBJECT, offsetof(stream, receiver), 0, NULL},
    {"room", T_PYSSIZET, offsetof(stream, room), 0, NULL},
    {0},
};

PyTypeObject aio_stream_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.AsyncioStream",
    .tp_basicsize = sizeof(stream),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = create,
    .tp_traverse = (traverseproc)traverse,
    .tp_clear = (inquiry)clear,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
    .tp_members = members,
};
