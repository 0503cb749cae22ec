/* Runs a coroutine as JavaScript runs an async function. `await promise` yields the promise, and
 * the coroutine goes on in that promise's reaction. */
#include "native.h"

/* An lgpy_holder. */
typedef struct awaiter {
  PyObject_HEAD
  PyObject *held; /* the promise; with has_value, the value that fulfilled it */
  bool yielded, has_value;
} awaiter;

PyObject *lgpy_awaiter_new(PyObject *promise) {
  awaiter *self = PyObject_GC_New(awaiter, &lgpy_awaiter_type);
  if (!self) return NULL;
  self->held = Py_NewRef(promise);
  self->yielded = self->has_value = false;
  PyObject_GC_Track(self);
  return (PyObject *)self;
}

/* Drops a fulfilled promise early, so that the garbage collector has fewer objects to scan. */
static void keep_only_value(awaiter *self, const lg_promise *promise) {
  self->has_value = true;
  Py_SETREF(self->held, Py_NewRef(lgpy_object(promise->value)));
  if (!PyType_IS_GC(Py_TYPE(self->held))) PyObject_GC_UnTrack(self);
}

static PySendResult send(awaiter *self, PyObject *unused, PyObject **result) {
  if (self->has_value) {
    *result = Py_NewRef(self->held);
    return PYGEN_RETURN;
  }
  const lg_promise *promise = &((lgpy_promise *)self->held)->core;
  *result = NULL;
  if (!self->yielded) {
    self->yielded = lgpy_loop_of(promise->loop)->suspending = true;
    *result = Py_NewRef(self->held);
    if (promise->state == LG_FULFILLED) keep_only_value(self, promise);
    return PYGEN_NEXT;
  }
  if (promise->state == LG_FULFILLED) {
    *result = Py_NewRef(lgpy_object(promise->value));
    return PYGEN_RETURN;
  }
  if (promise->state == LG_REJECTED) {
    lgpy_raise(lgpy_hook("exception_of", "(O)", lgpy_object(promise->value)));
  } else {
    PyErr_SetString(PyExc_RuntimeError,
                    "this coroutine was resumed before the promise that it awaits had settled: "
                    "start it once, with loop.spawn()");
  }
  return PYGEN_ERROR;
}

static PyObject *next(awaiter *self) {
  PyObject *result = NULL;
  if (send(self, NULL, &result) != PYGEN_RETURN) return result;
  if (result != Py_None) lgpy_raise(PyObject_CallOneArg(PyExc_StopIteration, result));
  Py_DECREF(result);
  return NULL;
}

static PyObject *get_promise(awaiter *self, void *unused) {
  return Py_NewRef(self->has_value ? Py_None : self->held);
}

static PyGetSetDef attributes[] = {{"promise", (getter)get_promise, NULL, NULL, NULL}, {0}};

PyTypeObject lgpy_awaiter_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.Awaiter",
    .tp_basicsize = sizeof(awaiter),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = lgpy_holder_traverse,
    .tp_dealloc = lgpy_holder_dealloc,
    .tp_as_async = &(PyAsyncMethods){.am_send = (sendfunc)send},
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = (iternextfunc)next,
    .tp_getset = attributes,
};

/* A task is a running coroutine, stored as an lg_callback: data is the coroutine, args is its
 * promise, and fn is NULL until its first `await`. Once it sets a context variable it keeps a
 * context of its own, so that a token made before an `await` can be reset after it. */
static lg_result resume_in_snapshot(lg_loop *core, const lg_callback *self, lg_result input);
static lg_result resume_in_own_context(lg_loop *core, const lg_callback *self, lg_result input);

static bool is_awaitable(const lgpy_loop *loop, PyObject *yielded) {
  return Py_IS_TYPE(yielded, &lgpy_promise_type) &&
         ((lgpy_promise *)yielded)->core.loop == loop->core;
}

/* The coroutine awaited something foreign: raises an error there, and lets it run on. */
static PySendResult refuse(PyObject *coroutine, PyObject **yielded) {
  PyObject *outcome = lgpy_hook("refuse_await", "(ON)", coroutine, *yielded);
  *yielded = outcome ? Py_NewRef(PyTuple_GET_ITEM(outcome, 1)) : NULL;
  if (!outcome) return PYGEN_ERROR;
  bool returned = PyTuple_GET_ITEM(outcome, 0) == Py_True;
  Py_DECREF(outcome);
  return returned ? PYGEN_RETURN : PYGEN_NEXT;
}

/* Runs to the next `await` or the end, inside `context`. False with an exception raised. */
static bool run_to_await(lgpy_loop *loop, const lg_callback *task, PyObject *context) {
  PyObject *result = NULL;
  PySendResult sent = PyIter_Send(task->data, Py_None, &result);
  while (sent == PYGEN_NEXT && !is_awaitable(loop, result)) sent = refuse(task->data, &result);
  loop->suspending = false;
  if (sent != PYGEN_NEXT) {
    lg_result outcome = lgpy_resolution(loop, result);
    if (task->fn && loop->unfinished && PyDict_DelItem(loop->unfinished, task->data)) PyErr_Clear();
    return lgpy_resolve(task->args, 0, outcome);
  }
  /* Freeing it would run `finally` blocks, as JavaScript never does, so the loop keeps it. */
  if (!task->fn && loop->unfinished && PyDict_SetItem(loop->unfinished, task->data, Py_None)) {
    Py_DECREF(result);
    return false;
  }

  bool owns = context == task->context || lgpy_context_changed(context, task->context);
  lg_callback rest = {owns ? resume_in_own_context : resume_in_snapshot,
                      Py_NewRef((PyObject *)task->data), Py_NewRef((PyObject *)task->args),
                      Py_NewRef(owns ? context : (PyObject *)task->context),
                      Py_XNewRef((PyObject *)task->label)};
  int status = lg_promise_await(&((lgpy_promise *)result)->core, rest);
  Py_DECREF(result);
  return !status || lgpy_raise_status(status, NULL);
}

static bool advance(lgpy_loop *loop, const lg_callback *task, PyObject *context) {
  if (loop->watcher) return lgpy_watch_task(loop, task, context, run_to_await);
  return run_to_await(loop, task, context);
}

static bool advance_in_snapshot(lgpy_loop *loop, const lg_callback *task) {
  PyObject *context = lgpy_context_enter(loop, task->context);
  if (!context) return false;
  bool advanced = advance(loop, task, context);
  lgpy_context_leave(loop, context);
  return advanced;
}

static lg_result resume_in_snapshot(lg_loop *core, const lg_callback *self, lg_result input) {
  lgpy_loop *loop = lgpy_loop_of(core);
  return advance_in_snapshot(loop, self) ? LG_OK(NULL) : lgpy_catch(loop);
}

static lg_result resume_in_own_context(lg_loop *core, const lg_callback *self, lg_result input) {
  lgpy_loop *loop = lgpy_loop_of(core);
  if (PyContext_Enter(self->context)) return lgpy_catch(loop);
  bool advanced = advance(loop, self, self->context);
  return PyContext_Exit(self->context) || !advanced ? lgpy_catch(loop) : LG_OK(NULL);
}

PyObject *lgpy_spawn(lgpy_loop *loop, PyObject *coroutine, PyObject *label) {
  int status = lg_loop_check(loop->core);
  if (status == LG_ECLOSED) { /* close it, or Python also warns that it was never awaited */
    Py_XDECREF(PyObject_CallMethod(coroutine, "close", NULL));
    if (PyErr_Occurred()) return NULL;
  }
  if (status) return lgpy_raise_status(status, NULL);
  loop->spawned = true;
  PyObject *snapshot = lgpy_context_snapshot(loop);
  lgpy_promise *promise = snapshot ? lgpy_promise_by(loop, coroutine) : NULL;
  lg_callback task = {NULL, coroutine, promise, snapshot, label};
  if (promise && !advance_in_snapshot(loop, &task)) Py_CLEAR(promise);
  Py_XDECREF(snapshot);
  return (PyObject *)promise;
}
