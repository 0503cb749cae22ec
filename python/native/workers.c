/* What workers need of CPython: a note as bytes, and ways to stop a loop from outside. */
#include "native.h"

void *lgpy_bytes(const char *bytes, size_t size) {
  PyObject *made = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
  if (!made) PyErr_Clear(); /* the core reports it as -ENOMEM */
  return made;
}

void lgpy_abort(uintptr_t loop, uintptr_t exception) {
  Py_XSETREF(((lgpy_loop *)loop)->interrupt, Py_NewRef((PyObject *)exception));
}

void lgpy_abort_thread(unsigned long thread, uintptr_t exception_type) {
  PyThreadState_SetAsyncExc(thread, (PyObject *)exception_type);
}
