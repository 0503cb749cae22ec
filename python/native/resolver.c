/* The resolve and reject functions of a promise. */
#include "native.h"

/* An lgpy_holder. */
typedef struct resolver {
  PyObject_HEAD
  lgpy_promise *promise;
  vectorcallfunc call;
  uint32_t pair; /* which of the promise's pairs it belongs to: see lg_promise_turn */
  bool rejects;
} resolver;

static PyObject *settle(PyObject *object, PyObject *const *args, size_t count, PyObject *keywords) {
  resolver *self = (resolver *)object;
  if (PyVectorcall_NARGS(count) > 1 || keywords) {
    return PyErr_Format(PyExc_TypeError, "%R takes at most one value", object);
  }
  if (!self->rejects && lg_promise_turn(&self->promise->core) != self->pair) Py_RETURN_NONE;
  PyObject *value = Py_NewRef(PyVectorcall_NARGS(count) ? args[0] : Py_None);
  lg_result result = self->rejects ? LG_FAIL(value)
                                   : lgpy_resolution(lgpy_loop_of(self->promise->core.loop), value);
  return lgpy_resolve(self->promise, self->pair, result) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *resolver_new(lgpy_promise *promise, uint32_t pair, bool rejects) {
  resolver *self = PyObject_GC_New(resolver, &lgpy_resolver_type);
  if (!self) return NULL;
  self->call = settle;
  self->rejects = rejects;
  self->promise = (lgpy_promise *)Py_NewRef((PyObject *)promise);
  self->pair = pair;
  PyObject_GC_Track(self);
  return (PyObject *)self;
}

bool lgpy_make_resolvers(lgpy_promise *promise, PyObject *resolvers[2]) {
  uint32_t pair = lg_promise_turn(&promise->core);
  resolvers[0] = resolver_new(promise, pair, false);
  resolvers[1] = resolvers[0] ? resolver_new(promise, pair, true) : NULL;
  if (!resolvers[1]) Py_CLEAR(resolvers[0]);
  return resolvers[1] != NULL;
}

lg_result lgpy_call_executor(lgpy_promise *promise, PyObject *function) {
  lgpy_loop *loop = lgpy_loop_of(promise->core.loop);
  PyObject *resolvers[2];
  if (!lgpy_make_resolvers(promise, resolvers)) return lgpy_catch(loop);
  lg_result result = lgpy_finish_call(loop, lgpy_call_trimmed(function, resolvers, 2));
  Py_DECREF(resolvers[0]);
  Py_DECREF(resolvers[1]);
  return result;
}

PyObject *lgpy_resolver_name(PyObject *self) {
  return Py_NewRef(((resolver *)self)->rejects ? lgpy_text.reject : lgpy_text.resolve);
}

static PyObject *get_name(PyObject *self, void *unused) { return lgpy_resolver_name(self); }

static PyObject *repr(resolver *self) {
  return PyUnicode_FromString(self->rejects ? "<function reject>" : "<function resolve>");
}

static PyGetSetDef attributes[] = {{"__name__", get_name, NULL, NULL, NULL}, {0}};

PyTypeObject lgpy_resolver_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.Resolver",
    .tp_doc = "resolve(value=None) or reject(reason=None). Only the first call of a pair counts.",
    .tp_basicsize = sizeof(resolver),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(resolver, call),
    .tp_call = PyVectorcall_Call,
    .tp_traverse = lgpy_holder_traverse,
    .tp_dealloc = lgpy_holder_dealloc,
    .tp_repr = (reprfunc)repr,
    .tp_getset = attributes,
};
