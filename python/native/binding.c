/* The lg_binding: how the core holds, makes and recognises Python's values. */
#include "native.h"

#if PY_VERSION_HEX < 0x030D0000
#define PyObject_GetOptionalAttr _PyObject_LookupAttr
#endif

static bool is_plain(PyObject *value) {
  return value == Py_None || PyLong_CheckExact(value) || PyUnicode_CheckExact(value) ||
         PyType_Check(value);
}

static lg_result resolution_of_promise(lgpy_loop *loop, lgpy_promise *promise) {
  if (promise->core.loop == loop->core) return (lg_result){LG_PROMISE, &promise->core};
  lgpy_unless_failed(promise, LG_EFOREIGN, NULL);
  return lgpy_catch(loop);
}

lg_result lgpy_resolution(lgpy_loop *loop, PyObject *value) {
  if (value && PyCoro_CheckExact(value)) Py_SETREF(value, lgpy_spawn(loop, value, NULL));
  if (!value) return lgpy_catch(loop);
  if (is_plain(value)) return LG_OK(value);
  if (Py_IS_TYPE(value, &lgpy_promise_type)) {
    return resolution_of_promise(loop, (lgpy_promise *)value);
  }
  PyObject *then = NULL;
  int found = PyObject_GetOptionalAttr(value, lgpy_text.then, &then);
  if (found == 0 || (found > 0 && !PyCallable_Check(then))) {
    Py_XDECREF(then);
    return LG_OK(value);
  }
  Py_DECREF(value);
  return found > 0 ? (lg_result){LG_THENABLE, then} : lgpy_catch(loop);
}

static void retain(void *value) { Py_INCREF((PyObject *)value); }

static void release(void *value) { Py_DECREF((PyObject *)value); }

static lg_promise *new_promise(lg_loop *core) {
  lgpy_promise *promise = lgpy_promise_new(lgpy_loop_of(core));
  if (promise) return &promise->core;
  PyErr_Clear(); /* the core reports it as -ENOMEM */
  return NULL;
}

static lg_result call_then(lg_loop *core, const lg_callback *self, lg_result input) {
  lgpy_loop *loop = lgpy_loop_of(core);
  if (!self->context) return (lg_result){LG_ABORT, NULL};
  PyObject *context = lgpy_context_enter(loop, self->context);
  if (!context) return lgpy_catch(loop);
  lg_result result = lgpy_call_executor(((lg_promise *)input.value)->owner, self->data);
  lgpy_context_leave(loop, context);
  return result;
}

static lg_callback thenable(lg_loop *core, void *then) {
  lgpy_loop *loop = lgpy_loop_of(core);
  PyObject *context = lgpy_context_snapshot(loop);
  if (!context) lgpy_interrupt(loop);
  return (lg_callback){.fn = call_then, .data = then, .context = context};
}

static PyObject *list_of(const lg_result *items, size_t count, bool with_kinds) {
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < count; i++) {
    bool failed = PyList_Append(list, lgpy_object(items[i].value)) ||
                  (with_kinds && PyList_Append(list, items[i].kind ? Py_True : Py_False));
    if (failed) Py_CLEAR(list);
  }
  return list;
}

static lg_result make(lg_loop *core, lg_made what, const lg_result *items, size_t count) {
  static const char *const hooks[] = {[LG_MADE_SETTLEMENTS] = "settlements",
                                      [LG_MADE_AGGREGATE_ERROR] = "aggregate_error",
                                      [LG_MADE_CYCLE_ERROR] = "cycle_error"};
  PyObject *made = list_of(items, count, what == LG_MADE_SETTLEMENTS);
  if (made && what != LG_MADE_LIST) made = lgpy_hook(hooks[what], "(N)", made);
  if (made) return LG_OK(made);
  lgpy_loop *loop = lgpy_loop_of(core);
  lgpy_interrupt(loop);
  return LG_FAIL(Py_XNewRef(loop->interrupt));
}

static void report(lg_loop *core, void *error) {
  lgpy_loop *loop = lgpy_loop_of(core);
  PyObject *result =
      PyObject_CallMethod((PyObject *)loop, "report_unheard", "(O)", lgpy_object(error));
  if (!result) lgpy_interrupt(loop);
  Py_XDECREF(result);
}

static bool interrupted(lg_loop *core) {
  lgpy_loop *loop = lgpy_loop_of(core);
  if (PyErr_CheckSignals()) lgpy_interrupt(loop);
  return (loop->watcher && lgpy_watch_between_steps(loop)) || loop->interrupt != NULL;
}

static void before_wait(lg_loop *core) {
  lgpy_loop *loop = lgpy_loop_of(core);
  loop->waiting_thread = PyEval_SaveThread();
}

static void after_wait(lg_loop *core) { PyEval_RestoreThread(lgpy_loop_of(core)->waiting_thread); }

const lg_binding lgpy_binding = {
    .retain = retain,
    .release = release,
    .new_promise = new_promise,
    .thenable = thenable,
    .make = make,
    .describe = lgpy_describe,
    .report = report,
    .interrupted = interrupted,
    .before_wait = before_wait,
    .after_wait = after_wait,
};
