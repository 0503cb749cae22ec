/* The parts of context.h that seldom run. */
#include "native.h"

size_t lgpy_variables_offset;

static int remember(PyObject *object, void *last) {
  *(PyObject **)last = object;
  return 0;
}

/* CPython has no accessor for the map, but it is the last object that tp_traverse visits. */
bool lgpy_context_set_up(void) {
  PyObject *context = PyContext_New();
  PyObject *variables = NULL;
  if (!context) return false;
  PyContext_Type.tp_traverse(context, remember, (void *)&variables);
  for (size_t at = sizeof(PyObject); at < (size_t)PyContext_Type.tp_basicsize; at += sizeof at) {
    if (variables && *(PyObject **)((char *)context + at) == variables) lgpy_variables_offset = at;
  }
  Py_DECREF(context);
  return lgpy_variables_offset || PyErr_Format(PyExc_ImportError, "a Context has no variables");
}

PyObject *lgpy_context_new_snapshot(lgpy_loop *loop) {
  PyObject *snapshot = PyContext_CopyCurrent();
  if (snapshot) Py_XSETREF(loop->snapshot, Py_NewRef(snapshot));
  return snapshot;
}
