/* A timeout, an interval or an immediate, and the handle that the user gets for it.
 *
 * They are two objects so that a pending timer whose handle was dropped, as most are, costs the
 * garbage collector nothing. The collector reaches a pending timer's callback through the loop, and
 * any other timer's through its handle. */
#include "native.h"

lgpy_timer *lgpy_timer_new(lgpy_loop *loop) {
  lgpy_timer *timer = lg_slab_take(&loop->timers, sizeof *timer);
  if (!timer) return (lgpy_timer *)PyErr_NoMemory();
  PyObject_Init((PyObject *)timer, &lgpy_timer_type);
  timer->loop = loop;
  lg_timer_init(&timer->core, timer);
  return timer;
}

static void dealloc_timer(lgpy_timer *self) {
  if (self->core.callback.fn) lg_timer_dispose(self->loop->core, &self->core);
  lg_slab_give(&self->loop->timers, self);
}

PyTypeObject lgpy_timer_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.TimerState",
    .tp_basicsize = sizeof(lgpy_timer),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)dealloc_timer,
};

/* Most handles are dropped at once, so one is kept for the next timer. */
static lgpy_handle *spare_handle;

static lgpy_handle *allocate_handle(void) {
  lgpy_handle *handle = spare_handle;
  if (!handle) return PyObject_GC_New(lgpy_handle, &lgpy_handle_type);
  spare_handle = NULL;
  return (lgpy_handle *)PyObject_Init((PyObject *)handle, &lgpy_handle_type);
}

lgpy_handle *lgpy_handle_new(lgpy_loop *loop) {
  lgpy_timer *timer = lgpy_timer_new(loop);
  lgpy_handle *handle = timer ? allocate_handle() : NULL;
  if (!handle) {
    Py_XDECREF(timer);
    return NULL;
  }
  handle->loop = (lgpy_loop *)Py_NewRef((PyObject *)loop);
  handle->timer = timer;
  PyObject_GC_Track(handle);
  return handle;
}

static int traverse(lgpy_handle *self, visitproc visit, void *arg) {
  Py_VISIT(self->loop);
  if (Py_REFCNT(self->timer) > 1) return 0;
  return lg_timer_visit(&self->timer->core, (lg_visitor)visit, arg);
}

static void dealloc(lgpy_handle *self) {
  PyObject_GC_UnTrack(self);
  if (!spare_handle && Py_REFCNT(self->timer) > 1) {
    lgpy_loop *loop = self->loop;
    Py_DECREF(self->timer);
    spare_handle = self;
    Py_DECREF(loop);
    return;
  }
  Py_TRASHCAN_BEGIN(self, dealloc)
    Py_DECREF(self->timer);
    Py_DECREF(self->loop);
    PyObject_GC_Del(self);
  Py_TRASHCAN_END
}

static PyObject *self_unless_failed(lgpy_handle *self, int status) {
  return lgpy_unless_failed(Py_NewRef((PyObject *)self), status, NULL);
}

static PyObject *ref(lgpy_handle *self, PyObject *unused) {
  return self_unless_failed(self, lg_timer_set_ref(self->loop->core, &self->timer->core, true));
}

static PyObject *unref(lgpy_handle *self, PyObject *unused) {
  return self_unless_failed(self, lg_timer_set_ref(self->loop->core, &self->timer->core, false));
}

static PyObject *refresh(lgpy_handle *self, PyObject *unused) {
  int status = lg_timer_refresh(self->loop->core, &self->timer->core);
  if (status != -EINVAL) return self_unless_failed(self, status);
  return PyErr_Format(PyExc_TypeError, "only a timeout or an interval has a delay to refresh");
}

static PyObject *has_ref(lgpy_handle *self, PyObject *unused) {
  return PyBool_FromLong(lg_timer_has_ref(&self->timer->core));
}

static PyObject *get_pending(lgpy_handle *self, void *unused) {
  return PyBool_FromLong(lg_timer_is_pending(&self->timer->core));
}

static PyObject *repr(lgpy_handle *self) {
  return PyUnicode_FromString(lg_timer_is_pending(&self->timer->core) ? "<Timer pending>"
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

PyTypeObject lgpy_handle_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.Timer",
    .tp_doc = "What set_timeout, set_interval and set_immediate return.",
    .tp_basicsize = sizeof(lgpy_handle),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
    .tp_methods = methods,
    .tp_getset = attributes,
};
