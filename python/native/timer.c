/* Timer: the handle of a timeout, an interval or an immediate. */
#include "native.h"

lgpy_timer *lgpy_timer_new(lgpy_loop *loop) {
  lgpy_timer *timer = PyObject_GC_New(lgpy_timer, &lgpy_timer_type);
  if (!timer) return NULL;
  timer->loop = (lgpy_loop *)Py_NewRef((PyObject *)loop);
  lg_timer_init(&timer->core, timer);
  PyObject_GC_Track(timer);
  return timer;
}

static int traverse(lgpy_timer *self, visitproc visit, void *arg) {
  Py_VISIT(self->loop);
  return lg_timer_visit(&self->core, (lg_visitor)visit, arg);
}

static int clear(lgpy_timer *self) {
  lg_timer_dispose(self->loop->core, &self->core);
  return 0;
}

static void dealloc(lgpy_timer *self) {
  PyObject_GC_UnTrack(self);
  Py_TRASHCAN_BEGIN(self, dealloc)
    clear(self);
    Py_DECREF(self->loop);
    PyObject_GC_Del(self);
  Py_TRASHCAN_END
}

static PyObject *self_unless_failed(lgpy_timer *self, int status) {
  return lgpy_unless_failed(Py_NewRef((PyObject *)self), status, NULL);
}

static PyObject *ref(lgpy_timer *self, PyObject *unused) {
  return self_unless_failed(self, lg_timer_set_ref(self->loop->core, &self->core, true));
}

static PyObject *unref(lgpy_timer *self, PyObject *unused) {
  return self_unless_failed(self, lg_timer_set_ref(self->loop->core, &self->core, false));
}

static PyObject *refresh(lgpy_timer *self, PyObject *unused) {
  int status = lg_timer_refresh(self->loop->core, &self->core);
  if (status != -EINVAL) return self_unless_failed(self, status);
  return PyErr_Format(PyExc_TypeError, "only a timeout or an interval has a delay to refresh");
}

static PyObject *has_ref(lgpy_timer *self, PyObject *unused) {
  return PyBool_FromLong(lg_timer_has_ref(&self->core));
}

static PyObject *get_pending(lgpy_timer *self, void *unused) {
  return PyBool_FromLong(lg_timer_is_pending(&self->core));
}

static PyObject *repr(lgpy_timer *self) {
  return PyUnicode_FromString(lg_timer_is_pending(&self->core) ? "<Timer pending>"
                                                               : "<Timer done>");
}

static PyMethodDef methods[] = {
    {"ref", LGPY_METHOD(ref), METH_NOARGS,
     "ref($self)\n--\n\nMakes the timer keep the loop alive, as it does at first. Returns it."},
    {"unref", LGPY_METHOD(unref), METH_NOARGS,
     "unref($self)\n--\n\nLets the loop end without waiting for this timer. Returns it."},
    {"refresh", LGPY_METHOD(refresh), METH_NOARGS,
     "refresh($self)\n--\n\nStarts the delay again. Revives a fired timer, never a cleared one."},
    {"has_ref", LGPY_METHOD(has_ref), METH_NOARGS,
     "has_ref($self)\n--\n\nWhether the timer keeps the loop alive."},
    {0},
};

static PyGetSetDef attributes[] = {
    {"pending", (getter)get_pending, NULL, "Whether its callback has yet to run.", NULL},
    {0},
};

PyTypeObject lgpy_timer_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.Timer",
    .tp_doc = "What set_timeout, set_interval and set_immediate return.",
    .tp_basicsize = sizeof(lgpy_timer),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = (traverseproc)traverse,
    .tp_clear = (inquiry)clear,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
    .tp_methods = methods,
    .tp_getset = attributes,
};
