/* Promise: an lg_promise inside a Python object, with then, catch and finally_. */
#include "native.h"

lgpy_promise *lgpy_promise_by(lgpy_loop *loop, PyObject *maker) {
  lgpy_promise *promise = PyObject_GC_New(lgpy_promise, &lgpy_promise_type);
  if (!promise) return NULL;
  Py_INCREF(loop);
  lg_promise_init(&promise->core, loop->core, promise);
  promise->weak_references = NULL;
  PyObject_GC_Track(promise);
  if (loop->marks.of_core) lgpy_mark_made(promise, maker);
  return promise;
}

bool lgpy_resolve(lgpy_promise *promise, uint32_t pair, lg_result result) {
  if (result.kind == LG_ABORT) return lgpy_raise_interrupt(lgpy_loop_of(promise->core.loop));
  int status = lg_promise_resolve(&promise->core, pair, result);
  return !status || lgpy_raise_status(status, NULL);
}

static int traverse(lgpy_promise *self, visitproc visit, void *arg) {
  Py_VISIT(lgpy_loop_of(self->core.loop));
  return lg_promise_visit(&self->core, (lg_visitor)visit, arg);
}

static int clear(lgpy_promise *self) {
  lg_promise_dispose(&self->core);
  return 0;
}

static void dealloc(lgpy_promise *self) {
  PyObject_GC_UnTrack(self);
  Py_TRASHCAN_BEGIN(self, dealloc)
    if (self->weak_references) PyObject_ClearWeakRefs((PyObject *)self);
    clear(self);
    Py_DECREF(lgpy_loop_of(self->core.loop));
    PyObject_GC_Del(self);
  Py_TRASHCAN_END
}

static lg_result call_handler(lg_loop *core, const lg_callback *self, PyObject *handler,
                              PyObject *argument) {
  lgpy_loop *loop = lgpy_loop_of(core);
  PyObject *context = lgpy_context_enter(loop, self->context);
  if (!context) return lgpy_catch(loop);
  lg_result result = lgpy_resolution(loop, lgpy_call_trimmed(handler, &argument, argument != NULL));
  lgpy_context_leave(loop, context);
  return result;
}

lg_result lgpy_run_handler(lg_loop *core, const lg_callback *self, lg_result input) {
  PyObject *handler = input.kind == LG_THROW ? self->args : self->data;
  return call_handler(core, self, handler, lgpy_object(input.value));
}

lg_result lgpy_run_resolving(lg_loop *core, const lg_callback *self, lg_result input) {
  return call_handler(core, self, self->data, NULL);
}

/* As in JavaScript, None in place of a handler passes the outcome on unchanged. */
static PyObject *react(lgpy_promise *self, const char *name, lg_callback handlers) {
  if (handlers.data == Py_None) handlers.data = NULL;
  if (handlers.args == Py_None) handlers.args = NULL;
  if (handlers.data && !lgpy_check_callable(name, handlers.data)) return NULL;
  if (handlers.args && !lgpy_check_callable(name, handlers.args)) return NULL;
  handlers.context = lgpy_context_snapshot(lgpy_loop_of(self->core.loop));
  if (!handlers.context) return NULL;
  Py_XINCREF((PyObject *)handlers.data);
  Py_XINCREF((PyObject *)handlers.args);
  Py_XINCREF((PyObject *)handlers.label);
  int handles = (handlers.data ? LG_ON_FULFILLED : 0) | (handlers.args ? LG_ON_REJECTED : 0);
  lg_promise *derived = NULL;
  int status = handlers.fn == lgpy_run_resolving
                   ? lg_promise_finally(&self->core, handlers, &derived)
                   : lg_promise_then(&self->core, (lg_handles)handles, handlers, &derived);
  return status ? lgpy_raise_status(status, name) : derived->owner;
}

static PyObject *then(lgpy_promise *self, PyObject *const *args, Py_ssize_t count,
                      PyObject *keywords) {
  lgpy_call call = {"then", args, count, keywords};
  PyObject *label = NULL;
  PyObject *on_rejected = count > 1 ? args[1] : NULL;
  if (count > 2) return PyErr_Format(PyExc_TypeError, "then() takes at most two handlers");
  if (!lgpy_read_keywords(&call, &label, "on_rejected", &on_rejected)) return NULL;
  /* then(None) is refused, because it nearly always comes from a mistake like then(print("x")). */
  if (count && !on_rejected && !lgpy_check_callable(call.name, args[0])) return NULL;
  return react(self, call.name,
               (lg_callback){lgpy_run_handler, count ? args[0] : NULL, on_rejected, NULL, label});
}

static bool read_one_handler(const lgpy_call *call, PyObject **label) {
  if (call->count > 1) return PyErr_Format(PyExc_TypeError, "%s() takes one handler", call->name);
  return lgpy_check_callable(call->name, call->count ? call->args[0] : NULL) &&
         lgpy_read_keywords(call, label, NULL, NULL);
}

static PyObject *catch_(lgpy_promise *self, PyObject *const *args, Py_ssize_t count,
                        PyObject *keywords) {
  lgpy_call call = {"catch", args, count, keywords};
  PyObject *label = NULL;
  if (!read_one_handler(&call, &label)) return NULL;
  return react(self, call.name, (lg_callback){lgpy_run_handler, NULL, args[0], NULL, label});
}

static PyObject *finally_(lgpy_promise *self, PyObject *const *args, Py_ssize_t count,
                          PyObject *keywords) {
  lgpy_call call = {"finally_", args, count, keywords};
  PyObject *label = NULL;
  if (!read_one_handler(&call, &label)) return NULL;
  return react(self, call.name, (lg_callback){lgpy_run_resolving, args[0], NULL, NULL, label});
}

static const char *const state_names[] = {"pending", "fulfilled", "rejected"};

static PyObject *get_state(lgpy_promise *self, void *unused) {
  return PyUnicode_InternFromString(state_names[self->core.state]);
}

static PyObject *get_outcome(lgpy_promise *self, const lg_promise_state *needed) {
  if (self->core.state == *needed) return Py_NewRef(lgpy_object(self->core.value));
  return PyErr_Format(PyExc_AttributeError, "a %s promise has no %s", state_names[self->core.state],
                      *needed == LG_FULFILLED ? "value" : "reason");
}

static PyObject *repr(lgpy_promise *self) {
  if (self->core.state == LG_PENDING) return PyUnicode_FromString("<Promise pending>");
  int nested = Py_ReprEnter((PyObject *)self);
  if (nested) return nested > 0 ? PyUnicode_FromString("<Promise ...>") : NULL;
  PyObject *text = PyUnicode_FromFormat("<Promise %s: %R>", state_names[self->core.state],
                                        lgpy_object(self->core.value));
  Py_ReprLeave((PyObject *)self);
  return text;
}

static PyMethodDef methods[] = {
    {"then", LGPY_METHOD(then), LGPY_KEYWORDS,
     "then($self, on_fulfilled=None, /, on_rejected=None, *, label=None)\n--\n\n"
     "Once settled, calls a handler with the value or the reason, in a microtask.\n\n"
     "Returns a new promise, which the handler's result resolves and its exception rejects."},
    {"catch", LGPY_METHOD(catch_), LGPY_KEYWORDS,
     "catch($self, on_rejected, /, *, label=None)\n--\n\nThe same as then(None, on_rejected)."},
    {"finally_", LGPY_METHOD(finally_), LGPY_KEYWORDS,
     "finally_($self, fn, /, *, label=None)\n--\n\n"
     "Calls fn() once settled. The new promise keeps the outcome, unless fn fails."},
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, "For annotations: Promise[int]."},
    {0},
};

static PyGetSetDef attributes[] = {
    {"state", (getter)get_state, NULL, "'pending', 'fulfilled' or 'rejected'.", NULL},
    {"value", (getter)get_outcome, NULL, "What a fulfilled promise holds.",
     &(lg_promise_state){LG_FULFILLED}},
    {"reason", (getter)get_outcome, NULL, "Why it was rejected. Reading is not handling.",
     &(lg_promise_state){LG_REJECTED}},
    {0},
};

PyTypeObject lgpy_promise_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.Promise",
    .tp_doc = "JavaScript's promise, which can be awaited. Make one with loop.Promise.",
    .tp_basicsize = sizeof(lgpy_promise),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_weaklistoffset = offsetof(lgpy_promise, weak_references),
    .tp_traverse = (traverseproc)traverse,
    .tp_clear = (inquiry)clear,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
    .tp_as_async = &(PyAsyncMethods){.am_await = lgpy_awaiter_new},
    .tp_methods = methods,
    .tp_getset = attributes,
};
