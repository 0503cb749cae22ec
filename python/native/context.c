/* A callback sees the context variables of the call that queued it, through a copy of them called a
 * snapshot. A copy for each callback would halve the speed of queueing, so callbacks share one for
 * as long as no variable changes. */
#include "native.h"

static int remember(PyObject *object, void *last) {
  *(PyObject **)last = object;
  return 0;
}

/* A context keeps its variables in an immutable map, so the same map means the same variables.
 * CPython has no accessor for the map, but it is the last object that tp_traverse visits. */
static PyObject *variables_of(PyObject *context) {
  PyObject *variables = NULL;
  PyContext_Type.tp_traverse(context, remember, (void *)&variables);
  return variables;
}

static PyObject *variables_of_snapshot(const lgpy_loop *loop, PyObject *snapshot) {
  return snapshot == loop->snapshot ? loop->snapshot_variables : variables_of(snapshot);
}

bool lgpy_context_changed(PyObject *context, PyObject *snapshot) {
  return variables_of(context) != variables_of(snapshot);
}

PyObject *lgpy_context_snapshot(lgpy_loop *loop) {
  PyObject *current = PyThreadState_Get()->context;
  if (current && loop->snapshot && variables_of(current) == loop->snapshot_variables) {
    return Py_NewRef(loop->snapshot);
  }
  PyObject *snapshot = PyContext_CopyCurrent();
  if (!snapshot) return NULL;
  loop->snapshot_variables = variables_of(snapshot);
  Py_XSETREF(loop->snapshot, Py_NewRef(snapshot));
  return snapshot;
}

PyObject *lgpy_context_enter(lgpy_loop *loop, PyObject *snapshot) {
  PyObject *context = loop->spare_context;
  loop->spare_context = NULL;
  if (!context || variables_of(context) != variables_of_snapshot(loop, snapshot)) {
    Py_XDECREF(context);
    context = PyContext_Copy(snapshot);
  }
  if (context && PyContext_Enter(context)) Py_CLEAR(context);
  return context;
}

void lgpy_context_leave(lgpy_loop *loop, PyObject *context) {
  if (PyContext_Exit(context)) lgpy_interrupt(loop);
  if (loop->spare_context || Py_REFCNT(context) > 1) {
    Py_DECREF(context);
  } else {
    loop->spare_context = context;
  }
}
