/* The browser's post_task and yield_. */
#include "native.h"

enum { PRIORITY, DELAY, SIGNAL, LABEL, OPTION_COUNT };

static bool read_options(const lgpy_call *call, PyObject *options[OPTION_COUNT]) {
  static const char *const names[] = {"priority", "delay", "signal", "label"};
  if (call->count > 2) return PyErr_Format(PyExc_TypeError, "post_task() passes on no arguments");
  if (call->count == 2) options[PRIORITY] = call->args[1];
  for (Py_ssize_t i = 0; call->keywords && i < PyTuple_GET_SIZE(call->keywords); i++) {
    PyObject *name = PyTuple_GET_ITEM(call->keywords, i);
    int option = 0;
    while (option < OPTION_COUNT && PyUnicode_CompareWithASCIIString(name, names[option])) option++;
    if (option == OPTION_COUNT || options[option]) {
      return PyErr_Format(PyExc_TypeError,
                          "post_task() got an unexpected or repeated keyword argument %R", name);
    }
    if (call->args[call->count + i] != Py_None) options[option] = call->args[call->count + i];
  }
  return lgpy_check_label(call->name, options[LABEL]);
}

static bool read_priority(PyObject *name, lg_priority *priority) {
  static const char *const names[] = {[LG_USER_VISIBLE] = "user-visible",
                                      [LG_USER_BLOCKING] = "user-blocking",
                                      [LG_BACKGROUND] = "background"};
  for (size_t i = 0; PyUnicode_Check(name) && i < Py_ARRAY_LENGTH(names); i++) {
    *priority = (lg_priority)i;
    if (!PyUnicode_CompareWithASCIIString(name, names[i])) return true;
  }
  return PyErr_Format(
      PyExc_ValueError,
      "priority must be one of 'user-blocking', 'user-visible', 'background', not %R", name);
}

static bool read_delay(PyObject *delay, double *delay_ms) {
  if (!lgpy_read_delay("post_task", delay, delay_ms)) return false;
  return (*delay_ms >= 0 && *delay_ms <= LG_MAX_DELAY_MS) ||
         PyErr_Format(PyExc_ValueError, "post_task() needs a delay from 0 to %d ms, not %R",
                      LG_MAX_DELAY_MS, delay);
}

PyObject *lgpy_post_task(lgpy_loop *self, PyObject *const *args, Py_ssize_t count,
                         PyObject *keywords) {
  lgpy_call call = {"post_task", args, count, keywords};
  PyObject *options[OPTION_COUNT] = {0};
  lg_priority priority = LG_USER_VISIBLE;
  double delay_ms = 0;
  if (!lgpy_check_callable(call.name, count ? args[0] : NULL) || !read_options(&call, options) ||
      (options[PRIORITY] && !read_priority(options[PRIORITY], &priority)) ||
      (options[DELAY] && !read_delay(options[DELAY], &delay_ms))) {
    return NULL;
  }
  if (options[SIGNAL]) {
    return PyObject_CallMethod((PyObject *)self, "_post_abortable_task", "OidOO", args[0],
                               (int)priority, delay_ms, options[SIGNAL],
                               lgpy_object(options[LABEL]));
  }
  lg_callback callback;
  if (!lgpy_bind(self, &call, count, options[LABEL], &callback)) return NULL;
  callback.fn = lgpy_run_resolving;
  lg_promise *promise = NULL;
  int status = lg_post_task(self->core, priority, delay_ms, callback, &promise, NULL);
  return status ? lgpy_raise_status(status, call.name) : promise->owner;
}

PyObject *lgpy_yield(lgpy_loop *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
  lgpy_call call = {"yield_", args, count, keywords};
  PyObject *label = NULL;
  if (count) return PyErr_Format(PyExc_TypeError, "yield_() takes no arguments but label=");
  if (!lgpy_is_open(self) || !lgpy_read_keywords(&call, &label, NULL, NULL)) return NULL;
  label = label ? Py_NewRef(label) : PyUnicode_InternFromString("yield");
  if (!label) return NULL;
  lg_promise *promise = NULL;
  int status = lg_yield(self->core, (lg_callback){.label = label}, &promise);
  return status ? lgpy_raise_status(status, call.name) : promise->owner;
}
