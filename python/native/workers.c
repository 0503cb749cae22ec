/* What workers need of CPython: the work of each message, and switching between loops. */
#include "native.h"

/* The search for plain data gives up past these limits, which also ends it on a cycle. */
enum { MAX_PLAIN_ITEMS = 4096, MAX_PLAIN_DEPTH = 16 };

static bool is_plain(PyObject *value, int depth, int *items_left) {
  if (--*items_left < 0 || depth > MAX_PLAIN_DEPTH) return false;
  bool plain = true;
  if (PyList_CheckExact(value) || PyTuple_CheckExact(value)) {
    for (Py_ssize_t i = 0; plain && i < PySequence_Fast_GET_SIZE(value); i++) {
      plain = is_plain(PySequence_Fast_ITEMS(value)[i], depth + 1, items_left);
    }
    return plain;
  }
  if (PyDict_CheckExact(value)) {
    PyObject *key = NULL;
    PyObject *item = NULL;
    for (Py_ssize_t at = 0; plain && PyDict_Next(value, &at, &key, &item);) {
      plain = is_plain(key, depth + 1, items_left) && is_plain(item, depth + 1, items_left);
    }
    return plain;
  }
  return value == Py_None || PyLong_CheckExact(value) || PyUnicode_CheckExact(value) ||
         PyFloat_CheckExact(value) || PyBool_Check(value) || PyBytes_CheckExact(value);
}

bool lgpy_is_plain_data(uintptr_t value) {
  return is_plain((PyObject *)value, 0, &(int){MAX_PLAIN_ITEMS});
}

int lgpy_post(lg_loop *core, lg_peer *peer, uintptr_t bytes) {
  int status = lg_loop_check(core);
  if (status || !peer) return status;
  return lg_peer_send(peer, LG_NOTE_MESSAGE, PyBytes_AS_STRING((PyObject *)bytes),
                      (size_t)PyBytes_GET_SIZE((PyObject *)bytes));
}

void *lgpy_bytes(size_t size, char **room) {
  PyObject *made = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
  if (!made) PyErr_Clear(); /* the core reports it as -ENOMEM */
  *room = made ? PyBytes_AS_STRING(made) : NULL;
  return made;
}

void lgpy_abort(uintptr_t loop, uintptr_t exception) {
  Py_XSETREF(((lgpy_loop *)loop)->interrupt, Py_NewRef((PyObject *)exception));
}

bool lgpy_switch(lg_loop *caller, lg_loop *worker) {
  PyObject *function = PyObject_GetAttrString((PyObject *)lgpy_loop_of(worker),
                                              caller == worker ? "pause_stack" : "resume_stack");
  bool went_well = lgpy_call_apart((uintptr_t)lgpy_loop_of(caller), (uintptr_t)function);
  Py_XDECREF(function);
  return went_well;
}
