/* What workers need of CPython: a note as bytes, and ways to stop a loop from outside. */
#include "native.h"

void *lgpy_bytes(size_t size, char **room) {
  PyObject *made = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
  if (!made) PyErr_Clear(); /* the core reports it as -ENOMEM */
  *room = made ? PyBytes_AS_STRING(made) : NULL;
  return made;
}

void lgpy_abort(uintptr_t loop, uintptr_t exception) {
  Py_XSETREF(((lgpy_loop *)loop)->interrupt, Py_NewRef((PyObject *)exception));
}

void lgpy_abort_thread(unsigned long thread, uintptr_t exception_type) {
  PyThreadState_SetAsyncExc(thread, (PyObject *)exception_type);
}
