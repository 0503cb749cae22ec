/* loop.Promise: JavaScript's Promise constructor and its static methods, for one loop. */
#include "native.h"

/* An lgpy_holder. */
typedef struct factory {
  PyObject_HEAD
  lgpy_loop *loop;
  vectorcallfunc call;
} factory;

static lgpy_promise *new_promise(const factory *self) {
  int status = lg_loop_check(self->loop->core);
  return status ? (lgpy_promise *)lgpy_raise_status(status, NULL) : lgpy_promise_new(self->loop);
}

static PyObject *construct(PyObject *self, PyObject *const *args, size_t count,
                           PyObject *keywords) {
  if (PyVectorcall_NARGS(count) != 1 || keywords) {
    return PyErr_Format(PyExc_TypeError, "Promise() takes one function: executor(resolve, reject)");
  }
  if (!lgpy_check_callable("Promise", args[0])) return NULL;
  lgpy_promise *promise = new_promise((factory *)self);
  if (!promise) return NULL;
  lg_result result = lgpy_call_executor(promise, args[0]);
  if (result.kind != LG_VALUE && !lgpy_resolve(promise, 0, result)) Py_CLEAR(promise);
  return (PyObject *)promise;
}

static PyObject *promise_from(const factory *self, lg_result result) {
  if (result.kind == LG_ABORT) return lgpy_raise_interrupt(self->loop);
  lg_promise *promise = NULL;
  int status = lg_promise_from(self->loop->core, result, &promise);
  return status ? lgpy_raise_status(status, NULL) : promise->owner;
}

static PyObject *optional_value(const char *name, PyObject *const *args, Py_ssize_t count) {
  if (count > 1) return PyErr_Format(PyExc_TypeError, "Promise.%s() takes at most one value", name);
  return Py_NewRef(count ? args[0] : Py_None);
}

static PyObject *resolve(factory *self, PyObject *const *args, Py_ssize_t count) {
  PyObject *value = optional_value("resolve", args, count);
  return value ? promise_from(self, lgpy_resolution(self->loop, value)) : NULL;
}

static PyObject *reject(factory *self, PyObject *const *args, Py_ssize_t count) {
  PyObject *reason = optional_value("reject", args, count);
  return reason ? promise_from(self, LG_FAIL(reason)) : NULL;
}

static PyObject *with_resolvers(factory *self, PyObject *unused) {
  PyObject *triple = PyTuple_New(3);
  lgpy_promise *promise = triple ? new_promise(self) : NULL;
  if (promise) PyTuple_SET_ITEM(triple, 0, (PyObject *)promise);
  if (!promise || !lgpy_make_resolvers(promise, PySequence_Fast_ITEMS(triple) + 1)) {
    Py_CLEAR(triple);
  }
  return triple;
}

/* An iterable that fails rejects the result, as in JavaScript. */
static bool add_inputs(lgpy_loop *loop, lgpy_promise *result, PyObject *iterator) {
  int status = 0;
  for (PyObject *item; !status && (item = PyIter_Next(iterator));) {
    lg_result input = lgpy_resolution(loop, item);
    if (input.kind == LG_ABORT) return lgpy_raise_interrupt(loop);
    status = lg_gather_add(&result->core, input);
  }
  if (PyErr_Occurred()) return lgpy_resolve(result, 0, lgpy_catch(loop));
  if (!status) status = lg_gather_end(&result->core);
  return !status || lgpy_raise_status(status, NULL);
}

/* Starts all the coroutines of a list first: JavaScript would have, while it built the array. */
static PyObject *with_coroutines_started(const factory *self, PyObject *inputs) {
  PyObject *started = Py_NewRef(inputs);
  if (!PyList_CheckExact(inputs) && !PyTuple_CheckExact(inputs)) return started;
  for (Py_ssize_t i = 0; started && i < PySequence_Fast_GET_SIZE(started); i++) {
    if (!PyCoro_CheckExact(PySequence_Fast_GET_ITEM(started, i))) continue;
    if (started == inputs) Py_SETREF(started, PySequence_List(inputs));
    if (!started) break;
    lg_result input = lgpy_resolution(self->loop, Py_NewRef(PyList_GET_ITEM(started, i)));
    PyObject *promise = promise_from(self, input);
    if (!promise || PyList_SetItem(started, i, promise)) Py_CLEAR(started);
  }
  return started;
}

static PyObject *gather(const factory *self, const lgpy_call *call, lg_combinator combinator) {
  PyObject *label = NULL;
  if (!lgpy_read_keywords(call, &label, NULL, NULL)) return NULL;
  if (call->count != 1 || Py_IS_TYPE(call->args[0], &lgpy_promise_type)) {
    return PyErr_Format(PyExc_TypeError, "%s() takes one list: %s([a, b])", call->name, call->name);
  }
  PyObject *inputs = with_coroutines_started(self, call->args[0]);
  PyObject *iterator = inputs ? PyObject_GetIter(inputs) : NULL;
  Py_XDECREF(inputs);
  if (!iterator) return NULL;
  label = label ? Py_NewRef(label) : PyUnicode_InternFromString(call->name);
  lgpy_promise *result = label ? new_promise(self) : NULL;
  if (result) {
    lg_callback name = {.label = Py_NewRef(label)};
    int status = lg_gather_begin(&result->core, combinator, name);
    result = (lgpy_promise *)lgpy_unless_failed(result, status, NULL);
  }
  if (result && !add_inputs(self->loop, result, iterator)) Py_CLEAR(result);
  Py_XDECREF(label);
  Py_DECREF(iterator);
  return (PyObject *)result;
}

static PyObject *all(factory *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
  return gather(self, &(lgpy_call){"Promise.all", args, count, keywords}, LG_ALL);
}

static PyObject *all_settled(factory *self, PyObject *const *args, Py_ssize_t count,
                             PyObject *keywords) {
  return gather(self, &(lgpy_call){"Promise.all_settled", args, count, keywords}, LG_ALL_SETTLED);
}

static PyObject *any(factory *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
  return gather(self, &(lgpy_call){"Promise.any", args, count, keywords}, LG_ANY);
}

static PyObject *race(factory *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
  return gather(self, &(lgpy_call){"Promise.race", args, count, keywords}, LG_RACE);
}

static PyObject *is_instance(PyObject *self, PyObject *object) {
  return PyBool_FromLong(Py_IS_TYPE(object, &lgpy_promise_type));
}

PyObject *lgpy_factory_new(lgpy_loop *loop) {
  factory *self = PyObject_GC_New(factory, &lgpy_factory_type);
  if (!self) return NULL;
  self->call = construct;
  self->loop = (lgpy_loop *)Py_NewRef((PyObject *)loop);
  PyObject_GC_Track(self);
  return (PyObject *)self;
}

static PyMethodDef methods[] = {
    {"resolve", LGPY_METHOD(resolve), METH_FASTCALL,
     "resolve($self, value=None, /)\n--\n\n"
     "A promise of the value. A promise is handed back; an object with `then` is adopted."},
    {"reject", LGPY_METHOD(reject), METH_FASTCALL,
     "reject($self, reason=None, /)\n--\n\nA rejected promise. The reason may be any object."},
    {"with_resolvers", LGPY_METHOD(with_resolvers), METH_NOARGS,
     "with_resolvers($self)\n--\n\nReturns (promise, resolve, reject)."},
    {"all", LGPY_METHOD(all), LGPY_KEYWORDS,
     "all($self, promises, /, *, label=None)\n--\n\n"
     "A promise of the list of all values. The first rejection rejects it."},
    {"all_settled", LGPY_METHOD(all_settled), LGPY_KEYWORDS,
     "all_settled($self, promises, /, *, label=None)\n--\n\n"
     "A promise of one Settlement for each input, with its status and its value or reason."},
    {"any", LGPY_METHOD(any), LGPY_KEYWORDS,
     "any($self, promises, /, *, label=None)\n--\n\n"
     "A promise of the first value. If all are rejected, an AggregateError rejects it."},
    {"race", LGPY_METHOD(race), LGPY_KEYWORDS,
     "race($self, promises, /, *, label=None)\n--\n\nSettles as the first input to settle does."},
    {"__instancecheck__", is_instance, METH_O, NULL},
    {0},
};

PyTypeObject lgpy_factory_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.PromiseFactory",
    .tp_doc =
        "loop.Promise(executor) calls executor(resolve, reject) at once, and returns a promise.\n\n"
        "An exception from the executor rejects it.",
    .tp_basicsize = sizeof(factory),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(factory, call),
    .tp_call = PyVectorcall_Call,
    .tp_traverse = lgpy_holder_traverse,
    .tp_dealloc = lgpy_holder_dealloc,
    .tp_methods = methods,
};
