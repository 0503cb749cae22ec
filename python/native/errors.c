/* Converts Python's exceptions to the core's results, and its error statuses to exceptions. */
#include "native.h"

PyObject *lgpy_raise(PyObject *exception) {
  if (exception) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
  Py_XDECREF(exception);
  return NULL;
}

PyObject *lgpy_raise_status(int status, const char *function) {
  return lgpy_raise(lgpy_hook("error_for", "(is)", status, function));
}

PyObject *lgpy_unless_failed(void *object, int status, const char *function) {
  if (status >= 0) return object;
  Py_XDECREF((PyObject *)object);
  return lgpy_raise_status(status, function);
}

PyObject *lgpy_take_exception(void) {
  PyObject *type = NULL;
  PyObject *exception = NULL;
  PyObject *traceback = NULL;
  PyErr_Fetch(&type, &exception, &traceback);
  PyErr_NormalizeException(&type, &exception, &traceback);
  if (traceback) PyException_SetTraceback(exception, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return exception;
}

void lgpy_interrupt(lgpy_loop *loop) {
  PyObject *exception = lgpy_take_exception();
  Py_XSETREF(loop->interrupt, exception);
}

PyObject *lgpy_raise_interrupt(lgpy_loop *loop) {
  PyObject *interrupt = loop->interrupt;
  loop->interrupt = NULL;
  return interrupt ? lgpy_raise(interrupt) : PyErr_NoMemory();
}

lg_result lgpy_catch(lgpy_loop *loop) {
  if (PyErr_ExceptionMatches(PyExc_Exception)) {
    PyObject *reason = lgpy_hook("reason_of", "(N)", lgpy_take_exception());
    if (reason) return LG_FAIL(reason);
  }
  lgpy_interrupt(loop);
  return (lg_result){LG_ABORT, NULL};
}
