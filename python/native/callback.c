/* Turns a Python function and its arguments into an lg_callback, and calls it. */
#include "native.h"

static bool is_label(PyObject *label) {
  if (PyUnicode_Check(label)) return true;
  /* A JavaScript program labels its callbacks with (name, file, line). */
  return PyTuple_CheckExact(label) && PyTuple_GET_SIZE(label) == 3 &&
         PyUnicode_Check(PyTuple_GET_ITEM(label, 0));
}

/* These calls also take priority= and deadline=, which lgpy_bind reads. */
static bool is_rank(const lgpy_call *call, PyObject *keyword) {
  static const char *const calls[] = {"queue_microtask", "next_tick",    "call_threadsafe",
                                      "set_timeout",     "set_interval", "set_immediate"};
  if (PyUnicode_CompareWithASCIIString(keyword, "priority") &&
      PyUnicode_CompareWithASCIIString(keyword, "deadline")) {
    return false;
  }
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    if (!strcmp(call->name, calls[i])) return true;
  }
  return false;
}

/* Makes *label a new reference, to one that carries the call's priority and deadline if need be. */
static bool rank_label(const lgpy_call *call, PyObject **label) {
  PyObject *ranks[] = {Py_None, Py_None};
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(call->keywords); i++) {
    PyObject *name = PyTuple_GET_ITEM(call->keywords, i);
    if (name == lgpy_text.label || !is_rank(call, name)) continue;
    ranks[!PyUnicode_CompareWithASCIIString(name, "deadline")] = call->args[call->count + i];
  }
  if (ranks[0] == Py_None && ranks[1] == Py_None) {
    Py_XINCREF(*label);
    return true;
  }
  *label = lgpy_hook("ranked", "(sOOOO)", call->name, call->args[0], lgpy_object(*label), ranks[0],
                     ranks[1]);
  return *label;
}

bool lgpy_read_keywords(const lgpy_call *call, PyObject **label, const char *other_name,
                        PyObject **other) {
  *label = NULL;
  for (Py_ssize_t i = 0; call->keywords && i < PyTuple_GET_SIZE(call->keywords); i++) {
    PyObject *name = PyTuple_GET_ITEM(call->keywords, i);
    PyObject *value = call->args[call->count + i];
    if (name == lgpy_text.label || !PyUnicode_Compare(name, lgpy_text.label)) {
      *label = value == Py_None ? NULL : value;
    } else if (other_name && !*other && !PyUnicode_CompareWithASCIIString(name, other_name)) {
      *other = value;
    } else if (!is_rank(call, name)) {
      PyErr_Format(PyExc_TypeError, "%s() got an unexpected or repeated keyword argument %R",
                   call->name, name);
      return false;
    }
  }
  return lgpy_check_label(call->name, *label);
}

bool lgpy_check_label(const char *name, PyObject *label) {
  if (!label || is_label(label)) return true;
  PyErr_Format(PyExc_TypeError, "%s() needs a string as its label, not %R", name, label);
  return false;
}

bool lgpy_check_callable(const char *name, PyObject *function) {
  if (function && Py_TYPE(function)->tp_call) return true;
  if (function) {
    lgpy_raise(lgpy_hook("not_callable", "(sO)", name, function));
  } else {
    PyErr_Format(PyExc_TypeError, "%s() needs a function to call", name);
  }
  return false;
}

PyObject *lgpy_call_trimmed(PyObject *function, PyObject *const *args, Py_ssize_t count) {
  bool bound = PyMethod_Check(function);
  PyObject *plain = bound ? PyMethod_GET_FUNCTION(function) : function;
  if (PyFunction_Check(plain)) {
    const PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(plain);
    Py_ssize_t room = code->co_argcount - (int)bound;
    if (!(code->co_flags & CO_VARARGS) && room >= 0 && room < count) count = room;
  }
  return PyObject_Vectorcall(function, args, (size_t)count, NULL);
}

lg_result lgpy_finish_call(lgpy_loop *loop, PyObject *result) {
  if (result && PyCoro_CheckExact(result)) Py_SETREF(result, lgpy_spawn(loop, result, NULL));
  if (!result) return lgpy_catch(loop);
  Py_DECREF(result);
  return LG_OK(NULL);
}

static inline lg_result call_in_context(lg_loop *core, const lg_callback *self,
                                        PyObject *const *args, Py_ssize_t count) {
  lgpy_loop *loop = lgpy_loop_of(core);
  PyObject *context = lgpy_context_enter(loop, self->context);
  if (!context) return lgpy_catch(loop);
  PyObject *returned = PyObject_Vectorcall(self->data, args, (size_t)count, NULL);
  if (returned && self->label && PyCoro_CheckExact(returned)) {
    Py_SETREF(returned, lgpy_spawn(loop, returned, self->label));
  }
  lg_result result = lgpy_finish_call(loop, returned);
  lgpy_context_leave(loop, context);
  return result;
}

/* A single argument is stored as it is, which saves making a tuple. */
lg_result lgpy_call_with_one_or_none(lg_loop *core, const lg_callback *self, lg_result input) {
  PyObject *argument = self->args;
  return call_in_context(core, self, &argument, argument != NULL);
}

static lg_result call_with_tuple(lg_loop *core, const lg_callback *self, lg_result input) {
  PyObject *args = self->args;
  return call_in_context(core, self, PySequence_Fast_ITEMS(args), PyTuple_GET_SIZE(args));
}

static PyObject *tuple_of(PyObject *const *items, Py_ssize_t count, PyObject *last) {
  PyObject *tuple = PyTuple_New(count + (last != NULL));
  for (Py_ssize_t i = 0; tuple && i < count; i++) PyTuple_SET_ITEM(tuple, i, Py_NewRef(items[i]));
  if (tuple && last) PyTuple_SET_ITEM(tuple, count, Py_NewRef(last));
  return tuple;
}

static lg_result call_with_input(lg_loop *core, const lg_callback *self, lg_result input) {
  if (!input.value) return call_with_tuple(core, self, input);
  PyObject *last = input.kind == LG_PROMISE ? ((lg_promise *)input.value)->owner : input.value;
  lg_callback longer = *self;
  longer.args = tuple_of(PySequence_Fast_ITEMS((PyObject *)self->args),
                         PyTuple_GET_SIZE((PyObject *)self->args), last);
  if (!longer.args) return lgpy_catch(lgpy_loop_of(core));
  lg_result result = call_with_tuple(core, &longer, input);
  Py_DECREF((PyObject *)longer.args);
  return result;
}

bool lgpy_bind_fully(lgpy_loop *loop, const lgpy_call *call, Py_ssize_t first_extra,
                     PyObject *label, lg_callback *callback) {
  if (!lgpy_is_open(loop)) return false;
  if (!lgpy_check_callable(call->name, call->count ? call->args[0] : NULL)) return false;
  if (!call->keywords) {
    Py_XINCREF(label);
  } else if (!rank_label(call, &label)) {
    return false;
  }
  PyObject *context = lgpy_context_snapshot(loop);
  if (!context) {
    Py_XDECREF(label);
    return false;
  }
  Py_ssize_t extra = call->count - first_extra;
  PyObject *args = NULL;
  if (extra == 1) {
    args = Py_NewRef(call->args[first_extra]);
  } else if (extra > 1 && !(args = tuple_of(call->args + first_extra, extra, NULL))) {
    Py_DECREF(context);
    Py_XDECREF(label);
    return false;
  }
  *callback = (lg_callback){extra > 1 ? call_with_tuple : lgpy_call_with_one_or_none,
                            Py_NewRef(call->args[0]), args, context, label};
  return true;
}

lg_callback lgpy_callback(uintptr_t loop, uintptr_t function, uintptr_t args, uintptr_t label) {
  PyObject *context = lgpy_context_snapshot((lgpy_loop *)loop);
  if (!context) {
    PyErr_Clear();
    return (lg_callback){0};
  }
  return (lg_callback){call_with_input, lgpy_retain(function), lgpy_retain(args), context,
                       (PyObject *)label == Py_None ? NULL : lgpy_retain(label)};
}
