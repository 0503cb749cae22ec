/* Records what becomes of each of a Python program's promises, for the player's panel. */
#include "native.h"

lgpy_promise_marks *lgpy_promise_marks_of(lg_loop *core) { return &lgpy_loop_of(core)->marks; }

static void stop_marking(lg_loop *core) {
  *lgpy_promise_marks_of(core) = (lgpy_promise_marks){0};
  lg_record_promise(core, LG_MARK_PROMISE, 0, 0, 0, 0);
}

uint32_t lgpy_mark_promise(lg_loop *core, lg_mark code, uint32_t number, uint32_t site,
                           lg_role role, uint32_t follower) {
  lgpy_promise_marks *marks = lgpy_promise_marks_of(core);
  if (!marks->left) return 0;
  if (code == LG_MARK_PROMISE) number = ++marks->last_number;
  lg_record_promise(core, code, number, site, role, follower);
  if (!--marks->left) stop_marking(core);
  return number;
}

/* The site whose name is the value as text; 0 on failure. */
static uint32_t site_of_value(lgpy_loop *loop, PyObject *value) {
  if (value == Py_None) return lgpy_site_number(loop, lgpy_text.none, Py_None, NULL, 0);
  PyObject *watcher = PyObject_GetAttrString((PyObject *)loop, "watcher");
  PyObject *call[] = {watcher ? PyObject_GetAttrString(watcher, "site_of_value") : NULL, value};
  PyObject *site = call[0] ? lgpy_call_unwatched(NULL, call, 2) : NULL;
  uint32_t number = site ? (uint32_t)PyLong_AsUnsignedLong(site) : 0;
  Py_XDECREF(site);
  Py_XDECREF(call[0]);
  Py_XDECREF(watcher);
  return number;
}

static void mark_settled(lgpy_loop *loop, const lg_promise *promise) {
  lg_mark code = promise->state == LG_REJECTED ? LG_MARK_REJECTED : LG_MARK_FULFILLED;
  uint32_t site = site_of_value(loop, lgpy_object(promise->value));
  if (site) {
    lgpy_mark_promise(loop->core, code, promise->number, site, 0, 0);
  } else if (PyErr_ExceptionMatches(PyExc_RecursionError)) {
    /* A program that overflows its stack must get its own error, and the marks can have no hole. */
    PyErr_Clear();
    stop_marking(loop->core);
  } else {
    lgpy_interrupt(loop);
  }
}

/* The number of the promise that can't be settled until the reaction has run, or 0. */
static uint32_t follower_of(const lg_job *reaction) {
  if (reaction->role != LG_ROLE_AWAIT) return reaction->promise ? reaction->promise->number : 0;
  PyObject *own = reaction->callback.args;
  return own && Py_IS_TYPE(own, &lgpy_promise_type) ? ((lgpy_promise *)own)->core.number : 0;
}

static void watch(lg_promise *promise, const lg_job *reaction) {
  lgpy_loop *loop = lgpy_loop_of(promise->loop);
  if (!loop->marks.of_core || PyErr_Occurred()) return;
  if (!reaction) {
    mark_settled(loop, promise);
  } else if (reaction->role != LG_ROLE_CALL) {
    lgpy_mark_promise(loop->core, LG_MARK_HANDLER, promise->number, reaction->site, reaction->role,
                      follower_of(reaction));
  }
}

void lgpy_mark_made(lgpy_promise *promise, PyObject *maker) {
  lg_loop *core = promise->core.loop;
  bool is_coroutine = maker && PyCoro_CheckExact(maker);
  PyObject *name = is_coroutine ? PyObject_GetAttr(maker, lgpy_text.name) : Py_XNewRef(maker);
  uint32_t site = lgpy_describe(core, &(lg_callback){.label = name});
  Py_XDECREF(name);
  lg_promise_watch(&promise->core, watch);
  promise->core.number = lgpy_mark_promise(core, LG_MARK_PROMISE, 0, site, 0, 0);
}
