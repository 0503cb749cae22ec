/* The resolve and reject functions of a promise. */
#include "native.h"

typedef struct resolver {
  PyObject_HEAD
  vectorcallfunc call;
  lgpy_promise *promise;
  uint32_t turn;
} resolver;

static bool check_arguments(PyObject *self, size_t flagged_count, PyObject *keywords) {
  if (PyVectorcall_NARGS(flagged_count) < 2 && !keywords) return true;
  return PyErr_Format(PyExc_TypeError, "%R takes at most one value", self);
}

static PyObject *resolve(PyObject *object, PyObject *const *args, size_t count,
                         PyObject *keywords) {
  resolver *self = (resolver *)object;
  if (!check_arguments(object, count, keywords)) return NULL;
  if (lg_promise_turn(&self->promise->core) != self->turn) Py_RETURN_NONE;
  PyObject *value = Py_NewRef(PyVectorcall_NARGS(count) ? args[0] : Py_None);
  lg_result result = lgpy_resolution(lgpy_loop_of(self->promise->core.loop), value);
  return lgpy_resolve(self->promise, self->turn, result) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *reject(PyObject *object, PyObject *const *args, size_t count, PyObject *keywords) {
  resolver *self = (resolver *)object;
  if (!check_arguments(object, count, keywords)) return NULL;
  PyObject *reason = Py_NewRef(PyVectorcall_NARGS(count) ? args[0] : Py_None);
  return lgpy_resolve(self->promise, self->turn, LG_FAIL(reason)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *resolver_new(lgpy_promise *promise, uint32_t turn, vectorcallfunc call) {
  resolver *self = PyObject_GC_New(resolver, &lgpy_resolver_type);
  if (!self) return NULL;
  self->call = call;
  self->promise = (lgpy_promise *)Py_NewRef((PyObject *)promise);
  self->turn = turn;
  PyObject_GC_Track(self);
  return (PyObject *)self;
}

bool lgpy_make_resolvers(lgpy_promise *promise, PyObject *resolvers[2]) {
  uint32_t turn = lg_promise_turn(&promise->core);
  resolvers[0] = resolver_new(promise, turn, resolve);
  resolvers[1] = resolvers[0] ? resolver_new(promise, turn, reject) : NULL;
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
  return Py_NewRef(((resolver *)self)->call == resolve ? lgpy_text.resolve : lgpy_text.reject);
}

static PyObject *get_name(PyObject *self, void *unused) { return lgpy_resolver_name(self); }

static PyObject *repr(resolver *self) {
  return PyUnicode_FromString(self->call == resolve ? "<function resolve>" : "<function reject>");
}

static int traverse(resolver *self, visitproc visit, void *arg) {
  Py_VISIT(self->promise);
  return 0;
}

static void dealloc(resolver *self) {
  PyObject_GC_UnTrack(self);
  Py_DECREF(self->promise);
  PyObject_GC_Del(self);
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
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
    .tp_getset = attributes,
};
