/* A callback sees the context variables of the call that queued it, through a copy of them called a
 * snapshot. A copy for each callback would halve the speed of queueing, so callbacks share one for
 * as long as no variable changes. native.h includes this. */
#ifndef LGPY_CONTEXT_H
#define LGPY_CONTEXT_H

/* Finds where a context keeps its variables. False with an exception raised. */
bool lgpy_context_set_up(void);
extern size_t lgpy_variables_offset;
PyObject *lgpy_context_new_snapshot(lgpy_loop *loop);

/* The variables are in an immutable map, so the same map means the same variables. */
static inline bool lgpy_context_changed(PyObject *context, PyObject *snapshot) {
  return *(PyObject **)((char *)context + lgpy_variables_offset) !=
         *(PyObject **)((char *)snapshot + lgpy_variables_offset);
}

/* The caller's context variables, in a context that is never entered. */
static inline PyObject *lgpy_context_snapshot(lgpy_loop *loop) {
  PyObject *current = PyThreadState_Get()->context;
  bool is_fresh = current && loop->snapshot && !lgpy_context_changed(current, loop->snapshot);
  return is_fresh ? Py_NewRef(loop->snapshot) : lgpy_context_new_snapshot(loop);
}

/* Enters and returns a context with the snapshot's variables. */
static inline PyObject *lgpy_context_enter(lgpy_loop *loop, PyObject *snapshot) {
  PyObject *context = loop->spare_context;
  loop->spare_context = NULL;
  if (!context || lgpy_context_changed(context, snapshot)) {
    Py_XDECREF(context);
    context = PyContext_Copy(snapshot);
  }
  if (context && PyContext_Enter(context)) Py_CLEAR(context);
  return context;
}

static inline void lgpy_context_leave(lgpy_loop *loop, PyObject *context) {
  if (PyContext_Exit(context)) lgpy_interrupt(loop);
  if (loop->spare_context || Py_REFCNT(context) > 1) {
    Py_DECREF(context);
  } else {
    loop->spare_context = context;
  }
}

#endif
