/* PortOwner: releases an lg_port when it is freed. A __del__ would do that too early, because the
 * other finalizers of a garbage cycle may still use the port. */
#include "native.h"

/* An lgpy_holder. */
typedef struct owner {
  PyObject_HEAD
  lgpy_loop *loop;
  lg_port *core;
} owner;

static PyObject *new_owner(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  lgpy_loop *loop = NULL;
  PyObject *address = NULL;
  if (!PyArg_ParseTuple(args, "O!O!", &lgpy_loop_type, &loop, &PyLong_Type, &address)) return NULL;
  owner *self = (owner *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->loop = (lgpy_loop *)Py_NewRef((PyObject *)loop);
  self->core = PyLong_AsVoidPtr(address);
  return (PyObject *)self;
}

static void dealloc(owner *self) {
  PyObject_GC_UnTrack(self);
  lg_port_release(self->core);
  lgpy_holder_dealloc((PyObject *)self);
}

PyTypeObject lgpy_port_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.PortOwner",
    .tp_basicsize = sizeof(owner),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = new_owner,
    .tp_traverse = lgpy_holder_traverse,
    .tp_dealloc = (destructor)dealloc,
};
