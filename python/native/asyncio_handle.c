/* Handle and TimerHandle. They are subclasses of asyncio's own and fill in its slots, so its repr,
 * comparisons and private attributes all work. Only making, running and cancelling are in C. */
#include "asyncio.h"

#include <structmember.h>

enum { CALLBACK, ARGS, CANCELLED, LOOP, TRACEBACK, REPR, CONTEXT, HANDLE_SLOTS };
enum { SCHEDULED = HANDLE_SLOTS, WHEN, TIMER_SLOTS };
enum { MOST_SPARE = 256 };

/* What follows asyncio's slots. */
typedef struct tail {
  lg_job *job; /* NULL unless it is queued */
  aio_loop *loop;
} tail;

typedef struct spares {
  int count;
  PyObject *items[MOST_SPARE];
} spares;

static Py_ssize_t offsets[TIMER_SLOTS], tail_offset;
static spares spare_handles, spare_timers;
/* Most programs set no context variable. For them, one context goes from handle to handle. */
static PyObject *empty_context, *spare_context;

#define SLOT(handle, index) (*(PyObject **)((char *)(handle) + offsets[index]))

static tail *tail_of(PyObject *handle) { return (tail *)((char *)handle + tail_offset); }

lg_job **aio_job_of(PyObject *handle) { return &tail_of(handle)->job; }

PyObject *aio_callback_of(PyObject *handle) { return SLOT(handle, CALLBACK); }

aio_loop *aio_loop_of(PyObject *handle) {
  PyObject *loop = SLOT(handle, LOOP);
  return loop && PyObject_TypeCheck(loop, &aio_loop_type) ? (aio_loop *)loop : NULL;
}

static bool has_weak_references(PyObject *object) {
  return *(PyObject **)((char *)object + Py_TYPE(object)->tp_weaklistoffset);
}

static PyObject *allocate(PyTypeObject *type, spares *spare) {
  if (spare->count) return PyObject_Init(spare->items[--spare->count], type);
  PyObject *handle = PyType_GenericAlloc(type, 0);
  if (handle) PyObject_GC_UnTrack(handle);
  return handle;
}

static PyObject *copy_of_context(void) {
  PyObject *current = PyThreadState_Get()->context;
  PyObject *copy = spare_context;
  if (!copy || !current || lgpy_context_changed(current, empty_context)) {
    return PyContext_CopyCurrent();
  }
  spare_context = NULL;
  return copy;
}

static void release_context(PyObject *context) {
  bool is_reusable = context && Py_REFCNT(context) == 1 && !spare_context &&
                     PyContext_CheckExact(context) &&
                     !lgpy_context_changed(context, empty_context) && !has_weak_references(context);
  if (is_reusable) {
    /* The collector may be freeing the handle, and would go on to clear its context. Tracking
     * that anew takes it off the collector's list of garbage. */
    PyObject_GC_UnTrack(context);
    PyObject_GC_Track(context);
    spare_context = context;
  } else {
    Py_XDECREF(context);
  }
}

PyObject *aio_handle_new(aio_loop *loop, PyObject *when, PyObject *const *call, Py_ssize_t count,
                         PyObject *context) {
  context = context && context != Py_None ? Py_NewRef(context) : copy_of_context();
  PyObject *args = context ? PyTuple_New(count - 1) : NULL;
  PyObject *self = NULL;
  if (args) {
    self =
        when ? allocate(aio.timer_type, &spare_timers) : allocate(aio.handle_type, &spare_handles);
  }
  if (!self) {
    Py_XDECREF(context);
    Py_XDECREF(args);
    Py_XDECREF(when);
    return NULL;
  }
  for (Py_ssize_t i = 1; i < count; i++) PyTuple_SET_ITEM(args, i - 1, Py_NewRef(call[i]));
  SLOT(self, CALLBACK) = Py_NewRef(call[0]);
  SLOT(self, ARGS) = args;
  SLOT(self, CANCELLED) = Py_NewRef(Py_False);
  SLOT(self, LOOP) = Py_NewRef((PyObject *)loop);
  SLOT(self, TRACEBACK) = Py_NewRef(Py_None);
  SLOT(self, REPR) = Py_NewRef(Py_None);
  SLOT(self, CONTEXT) = context;
  if (when) {
    SLOT(self, SCHEDULED) = Py_NewRef(Py_True);
    SLOT(self, WHEN) = when;
  }
  *tail_of(self) = (tail){NULL, (aio_loop *)Py_NewRef((PyObject *)loop)};
  PyObject_GC_Track(self);
  return self;
}

/* ---- Running ---- */

lg_result aio_catch(lgpy_loop *engine, PyObject *owner, const char *method, PyObject *subject) {
  lgpy_interrupt(engine);
  PyObject *error = engine->interrupt;
  if (!error || PyErr_GivenExceptionMatches(error, PyExc_SystemExit) ||
      PyErr_GivenExceptionMatches(error, PyExc_KeyboardInterrupt)) {
    return (lg_result){LG_ABORT, NULL};
  }
  engine->interrupt = NULL;
  PyObject *result = PyObject_CallMethod(owner, method, "NO", error, subject);
  Py_XDECREF(result);
  if (!result) lgpy_interrupt(engine);
  return (lg_result){result ? LG_VALUE : LG_ABORT, NULL};
}

static inline PyObject *call_in_context(PyObject *handle) {
  PyObject *callback = SLOT(handle, CALLBACK);
  PyObject *args = SLOT(handle, ARGS);
  PyObject *context = SLOT(handle, CONTEXT);
  if (!callback || !args || !context || !PyTuple_Check(args) || !PyContext_CheckExact(context)) {
    return PyObject_CallMethod(handle, "_run", NULL);
  }
  if (PyContext_Enter(context)) return NULL;
  /* The callback may cancel its own handle, which lets go of these. */
  Py_INCREF(callback);
  Py_INCREF(args);
  Py_INCREF(context);
  PyObject *result = PyObject_Vectorcall(callback, &PyTuple_GET_ITEM(args, 0),
                                         (size_t)PyTuple_GET_SIZE(args), NULL);
  if (PyContext_Exit(context)) Py_CLEAR(result);
  Py_DECREF(context);
  Py_DECREF(args);
  Py_DECREF(callback);
  return result;
}

static inline lg_result run(aio_loop *loop, PyObject *handle) {
  if (SLOT(handle, CANCELLED) == Py_True) return LG_OK(NULL);
  PyObject *task = loop->tasks ? aio_begin_step(loop, SLOT(handle, CALLBACK)) : NULL;
  PyObject *result = loop->debug ? PyObject_CallMethod((PyObject *)loop, "_run_timed", "O", handle)
                                 : call_in_context(handle);
  Py_XDECREF(result);
  lg_result outcome =
      result ? LG_OK(NULL) : aio_catch(loop->engine, (PyObject *)loop, "_callback_failed", handle);
  if (task) aio_end_step(loop, task);
  return outcome;
}

lg_result aio_run_handle(lg_loop *core, const lg_callback *self, lg_result input) {
  PyObject *handle = self->data;
  aio_loop *loop = tail_of(handle)->loop;
  tail_of(handle)->job = NULL;
  if (Py_IS_TYPE(handle, aio.timer_type)) {
    PyObject *when = SLOT(handle, WHEN);
    if (when && PyFloat_Check(when) && PyFloat_AS_DOUBLE(when) > loop->reached) {
      loop->reached = PyFloat_AS_DOUBLE(when);
    }
    Py_XSETREF(SLOT(handle, SCHEDULED), Py_NewRef(Py_False));
  }
  return run(loop, handle);
}

lg_result aio_run_plain_handle(lg_loop *core, const lg_callback *self, lg_result input) {
  return run(self->args, self->data);
}

/* ---- The types ---- */

static PyObject *cancel(PyObject *self, PyObject *unused) {
  aio_loop *loop = tail_of(self)->loop;
  if (SLOT(self, CANCELLED) == Py_True) Py_RETURN_NONE;
  Py_XSETREF(SLOT(self, CANCELLED), Py_NewRef(Py_True));
  lg_job *job = tail_of(self)->job;
  tail_of(self)->job = NULL;
  if (job && !loop->closed) lg_call_cancel(loop->core, job);
  if (loop->debug) {
    PyObject *text = PyObject_Repr(self);
    if (!text) return NULL;
    Py_XSETREF(SLOT(self, REPR), text);
  }
  Py_XSETREF(SLOT(self, CALLBACK), Py_NewRef(Py_None));
  Py_XSETREF(SLOT(self, ARGS), Py_NewRef(Py_None));
  Py_RETURN_NONE;
}

static int slot_count(PyObject *self) {
  return Py_IS_TYPE(self, aio.timer_type) ? TIMER_SLOTS : HANDLE_SLOTS;
}

static int traverse(PyObject *self, visitproc visit, void *arg) {
  for (int i = slot_count(self); i--;) Py_VISIT(SLOT(self, i));
  Py_VISIT(tail_of(self)->loop);
  Py_VISIT(Py_TYPE(self));
  return 0;
}

static int clear(PyObject *self) {
  for (int i = slot_count(self); i--;) Py_CLEAR(SLOT(self, i));
  return 0;
}

static void dealloc(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  if (has_weak_references(self)) PyObject_ClearWeakRefs(self);
  for (int i = 0; i < CONTEXT; i++) Py_XDECREF(SLOT(self, i));
  release_context(SLOT(self, CONTEXT));
  for (int i = HANDLE_SLOTS; i < slot_count(self); i++) Py_XDECREF(SLOT(self, i));
  Py_DECREF(tail_of(self)->loop);
  spares *spare = type == aio.timer_type ? &spare_timers : &spare_handles;
  if (spare->count < MOST_SPARE) {
    spare->items[spare->count++] = self;
  } else {
    PyObject_GC_Del(self);
  }
  Py_DECREF(type);
}

static PyMethodDef methods[] = {{"cancel", cancel, METH_NOARGS, "Cancels the callback."}, {0}};

static PyTypeObject *subclass(PyObject *base, const char *name) {
  PyType_Slot slots[] = {{Py_tp_traverse, traverse},
                         {Py_tp_clear, clear},
                         {Py_tp_dealloc, dealloc},
                         {Py_tp_methods, methods},
                         {0}};
  unsigned flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION;
  PyType_Spec spec = {name, (int)(tail_offset + (Py_ssize_t)sizeof(tail)), 0, flags, slots};
  return (PyTypeObject *)PyType_FromSpecWithBases(&spec, base);
}

bool aio_make_handle_types(PyObject *plain_timer) {
  static const char *const names[TIMER_SLOTS] = {
      "_callback", "_args",    "_cancelled", "_loop", "_source_traceback",
      "_repr",     "_context", "_scheduled", "_when"};
  for (int i = 0; i < TIMER_SLOTS; i++) {
    PyObject *slot = PyObject_GetAttrString(plain_timer, names[i]);
    bool is_slot = slot && Py_IS_TYPE(slot, &PyMemberDescr_Type);
    if (is_slot) offsets[i] = ((PyMemberDescrObject *)slot)->d_member->offset;
    Py_XDECREF(slot);
    if (!is_slot) return PyErr_Format(PyExc_ImportError, "asyncio.Handle has no slot %s", names[i]);
  }
  if (!(empty_context = PyContext_New())) return false;
  tail_offset = ((PyTypeObject *)plain_timer)->tp_basicsize;
  aio.handle_type = subclass((PyObject *)aio.plain_handle_type, "loopglass.asyncio.Handle");
  aio.timer_type = aio.handle_type ? subclass(plain_timer, "loopglass.asyncio.TimerHandle") : NULL;
  return aio.timer_type != NULL;
}
