/* Tells the log in trace/promises.py what becomes of each of a Python program's promises. */
#include "native.h"

/* Calls a method of the loop's log, and takes over `args`. */
static void notify(lgpy_loop *loop, const char *method, PyObject *args) {
  PyObject *watcher = args ? PyObject_GetAttrString((PyObject *)loop, "watcher") : NULL;
  PyObject *log = watcher ? PyObject_GetAttrString(watcher, "promises") : NULL;
  PyObject *call[] = {log ? PyObject_GetAttrString(log, method) : NULL, args};
  PyObject *result = call[0] ? lgpy_call_unwatched(NULL, call, 2) : NULL;
  if (!result && PyErr_ExceptionMatches(PyExc_RecursionError)) {
    /* A program that overflows its stack must get its own error, and the log can have no hole. */
    PyErr_Clear();
    lgpy_mark_promises(loop->core, false);
    lg_record_promise(loop->core, LG_MARK_PROMISE, 0, 0, 0, 0);
  } else if (!result) {
    lgpy_interrupt(loop);
  }
  Py_XDECREF(result);
  Py_XDECREF(call[0]);
  Py_XDECREF(log);
  Py_XDECREF(watcher);
  Py_XDECREF(args);
}

/* The promise that can't be settled until the reaction has run, or NULL. */
static void *follower_of(const lg_job *reaction) {
  if (reaction->role == LG_ROLE_AWAIT) return reaction->callback.args;
  return reaction->promise ? reaction->promise->owner : NULL;
}

static void watch(lg_promise *promise, const lg_job *reaction) {
  lgpy_loop *loop = lgpy_loop_of(promise->loop);
  if (!loop->marks_promises || PyErr_Occurred()) return;
  if (!reaction) {
    notify(loop, "hear_settled",
           Py_BuildValue("NiO", PyLong_FromVoidPtr(promise->owner), promise->state == LG_REJECTED,
                         lgpy_object(promise->value)));
  } else if (reaction->role != LG_ROLE_CALL) {
    notify(loop, "hear_handler",
           Py_BuildValue("NIiN", PyLong_FromVoidPtr(promise->owner), reaction->site, reaction->role,
                         PyLong_FromVoidPtr(follower_of(reaction))));
  }
}

void lgpy_mark_promises(lg_loop *core, bool is_on) { lgpy_loop_of(core)->marks_promises = is_on; }

void lgpy_mark_made(lgpy_promise *promise, PyObject *maker) {
  lg_loop *core = promise->core.loop;
  lgpy_loop *loop = lgpy_loop_of(core);
  bool is_coroutine = maker && PyCoro_CheckExact(maker);
  PyObject *name = is_coroutine ? PyObject_GetAttr(maker, lgpy_text.name) : Py_XNewRef(maker);
  uint32_t site = lgpy_describe(core, &(lg_callback){.label = name});
  Py_XDECREF(name);
  lg_promise_watch(&promise->core, watch);
  notify(loop, "hear_made", Py_BuildValue("NI", PyLong_FromVoidPtr(promise), site));
}
