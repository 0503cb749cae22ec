/* LoopBase: the object that owns an lg_loop. Its Python subclasses add the rarer calls. */
#include "native.h"

#include <structmember.h>

int lgpy_open(uintptr_t loop, lg_options *options, lg_loop **core) {
  lgpy_loop *self = (lgpy_loop *)loop;
  if (self->core) return -EALREADY;
  Py_XSETREF(self->sites.list, PyList_New(0));
  Py_XSETREF(self->unfinished, options->virtual_clock ? PyDict_New() : NULL);
  if (PyErr_Occurred()) {
    PyErr_Clear();
    return -ENOMEM;
  }
  self->is_virtual = options->virtual_clock;
  options->binding = &lgpy_binding;
  options->data = self;
  int status = lg_loop_new(&self->core, options);
  *core = self->core;
  return status;
}

int lgpy_run(lg_loop *core, int64_t deadline_ns, uint64_t max_steps, bool until_deadline) {
  return lg_loop_run(core, &(lg_limits){deadline_ns, max_steps, until_deadline});
}

/* Keeps the keywords that a loop was made with, because its workers' loops get the same. It is in C
 * so that a loop made with none pays nothing. */
static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  PyObject *self = type->tp_alloc(type, 0);
  bool has_any = self && keywords && PyDict_GET_SIZE(keywords);
  if (has_any && PyObject_SetAttrString(self, "keywords", keywords)) Py_CLEAR(self);
  return self;
}

bool lgpy_is_open(const lgpy_loop *loop) {
  return loop->core || PyErr_Format(PyExc_RuntimeError, "Loop.__init__ has not been called");
}

typedef struct visitor {
  visitproc visit;
  void *state;
} visitor;

static int visit_value(void *value, void *state) {
  const visitor *collector = state;
  if (!Py_IS_TYPE(value, &lgpy_timer_type)) return collector->visit(value, collector->state);
  return lg_timer_visit(&((lgpy_timer *)value)->core, (lg_visitor)collector->visit,
                        collector->state);
}

static int traverse(lgpy_loop *self, visitproc visit, void *arg) {
  Py_VISIT(self->interrupt);
  Py_VISIT(self->factory);
  Py_VISIT(self->locate);
  Py_VISIT(self->unfinished);
  Py_VISIT(self->snapshot);
  Py_VISIT(self->spare_context);
  Py_VISIT(self->sites.list);
  if (!self->core) return 0;
  int stop = lg_loop_visit(self->core, visit_value, &(visitor){visit, arg});
  return stop ? stop : lgpy_visit_waiting_work(self->core, visit_value, &(visitor){visit, arg});
}

/* The core itself lasts until dealloc, because promises and timers point into it. */
static int clear(lgpy_loop *self) {
  if (self->core) lg_loop_abandon(self->core);
  Py_CLEAR(self->interrupt);
  Py_CLEAR(self->factory);
  Py_CLEAR(self->locate);
  Py_CLEAR(self->unfinished);
  Py_CLEAR(self->snapshot);
  Py_CLEAR(self->spare_context);
  return 0;
}

static void dealloc(lgpy_loop *self) {
  PyObject_GC_UnTrack(self);
  if (self->printing_core) *self->printing_core = NULL;
  clear(self);
  lg_loop_free(self->core);
  lg_slab_destroy(&self->timers);
  PyMem_Free(self->sites.slots);
  Py_XDECREF(self->sites.list);
  Py_TYPE(self)->tp_free(self);
}

static PyObject *get_now(lgpy_loop *self, void *unused) {
  if (!lgpy_is_open(self) || (self->is_virtual && !lgpy_note_reading(self))) return NULL;
  return PyFloat_FromDouble((double)lg_tell_time_ns(self->core) / (double)LG_NS_PER_MS);
}

static PyObject *get_factory(lgpy_loop *self, void *unused) {
  if (self->factory) return Py_NewRef(self->factory);
  PyObject *factory = lgpy_is_open(self) ? lgpy_factory_new(self) : NULL;
  Py_XSETREF(self->factory, Py_XNewRef(factory));
  return factory;
}

/* The loop and loop.Promise refer to each other. close() breaks that cycle with this, so that the
 * loop is freed at once and not by the garbage collector. */
static int drop_factory(lgpy_loop *self, PyObject *value, void *unused) {
  if (value) {
    PyErr_SetString(PyExc_AttributeError, "loop.Promise can't be replaced");
    return -1;
  }
  Py_CLEAR(self->factory);
  return 0;
}

static PyObject *take_interrupt(lgpy_loop *self, void *unused) {
  PyObject *interrupt = self->interrupt;
  self->interrupt = NULL;
  return interrupt ? interrupt : Py_NewRef(Py_None);
}

static PyGetSetDef attributes[] = {
    {"now", (getter)get_now, NULL, "Milliseconds since the loop was made.", NULL},
    {"Promise", (getter)get_factory, (setter)drop_factory,
     "Promise(executor), and .resolve, .reject, .all, .all_settled, .any, .race, .with_resolvers.",
     NULL},
    {"taken_interrupt", (getter)take_interrupt, NULL, NULL, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"_unfinished", T_OBJECT, offsetof(lgpy_loop, unfinished), READONLY, NULL},
    {"locate", T_OBJECT, offsetof(lgpy_loop, locate), 0, NULL},
    {"spawned", T_BOOL, offsetof(lgpy_loop, spawned), READONLY, NULL},
    {"sites", T_OBJECT_EX, offsetof(lgpy_loop, sites.list), READONLY, NULL},
    {0},
};

PyTypeObject lgpy_loop_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.LoopBase",
    .tp_basicsize = sizeof(lgpy_loop),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_new = create,
    .tp_traverse = (traverseproc)traverse,
    .tp_clear = (inquiry)clear,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = lgpy_scheduling_methods,
    .tp_getset = attributes,
    .tp_members = members,
};
