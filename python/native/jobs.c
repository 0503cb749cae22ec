/* What runs for each of a JavaScript program's microtasks and recorded lines. A job is an object
 * of the engine's, which js/runtime/jobs.js hands over here and gets back when it is to run.
 *
 * The engine calls these functions, and drops their exceptions. So each keeps its exception in
 * loop->interrupt, and fails at once while an earlier one is still unwinding the engine's stack. */
#include "native.h"

/* The items of the list that js/_jobs.py makes for each engine. */
enum { LOOP, RUN, LIMIT_STACK, STACK_RESERVE, RAISE_THROWN, NAME_OF, ENGINE_SIZE };

static PyObject *item(void *engine, int index) {
  return PyList_GET_ITEM((PyObject *)engine, index);
}

static PyObject *enter(PyObject *engine, PyObject *job) {
  PyObject *room = lgpy_stack_room(NULL, item(engine, STACK_RESERVE));
  PyObject *limited = room ? PyObject_CallOneArg(item(engine, LIMIT_STACK), room) : NULL;
  Py_XDECREF(room);
  Py_XDECREF(limited);
  return limited ? PyObject_CallOneArg(item(engine, RUN), job) : NULL;
}

lg_result lgpy_run_job(lg_loop *core, const lg_callback *self, lg_result input) {
  lgpy_loop *loop = lgpy_loop_of(core);
  PyObject *result = enter(self->data, self->args);
  if (!result && loop->interrupt) {
    PyErr_Clear();
    lgpy_raise_interrupt(loop);
  } else if (result && result != Py_None) {
    Py_SETREF(result, PyObject_CallNoArgs(item(self->data, RAISE_THROWN)));
  }
  if (!result) return lgpy_catch(loop);
  Py_DECREF(result);
  return LG_OK(NULL);
}

PyObject *lgpy_job_name(const lg_callback *callback) {
  return PyObject_CallOneArg(item(callback->data, NAME_OF), callback->args);
}

/* The loop, if the call has an engine's list first and `expected` arguments in all. */
static lgpy_loop *loop_for(PyObject *const *args, Py_ssize_t count, Py_ssize_t expected) {
  if (PyErr_Occurred()) return NULL;
  if (count == expected && PyList_CheckExact(args[0]) && PyList_GET_SIZE(args[0]) == ENGINE_SIZE &&
      PyObject_TypeCheck(item(args[0], LOOP), &lgpy_loop_type)) {
    lgpy_loop *loop = (lgpy_loop *)item(args[0], LOOP);
    return lgpy_is_open(loop) ? loop : NULL;
  }
  PyErr_SetString(PyExc_TypeError, "only the JavaScript runtime can call this");
  return NULL;
}

static PyObject *finish(lgpy_loop *loop, int status, const char *function) {
  if (!status) Py_RETURN_NONE;
  lgpy_raise_status(status, function);
  lgpy_interrupt(loop);
  return PyErr_Format(PyExc_RuntimeError, "the exception is in loop->interrupt");
}

/* Each argument costs the engine a conversion, so a job comes with one number, its ticket: its
 * site, then a byte for its role, then a byte for its inheritance. A large one is a float. */
static uint64_t ticket_of(PyObject *number) {
  return PyLong_CheckExact(number) ? (uint64_t)PyLong_AsLong(number)
                                   : (uint64_t)PyFloat_AsDouble(number);
}

uint32_t lgpy_job_site(const lg_callback *callback) {
  return (uint32_t)(ticket_of(callback->label) >> 16U);
}

/* From (engine, job, ticket). */
static lg_callback callback_of(PyObject *const *args) {
  return (lg_callback){lgpy_run_job, Py_NewRef(args[0]), Py_NewRef(args[1]), NULL,
                       Py_NewRef(args[2])};
}

static PyObject *queue_job(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  lgpy_loop *loop = loop_for(args, count, 3);
  if (!loop) return NULL;
  uint64_t ticket = ticket_of(args[2]);
  lg_role role = (uint8_t)(ticket >> 8U);
  int status = role == LG_ROLE_CALL
                   ? lg_queue_microtask(loop->core, callback_of(args))
                   : lg_queue_promise_job(loop->core, role, (uint8_t)ticket, callback_of(args));
  return finish(loop, status, NULL);
}

static PyObject *queue_tick(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  lgpy_loop *loop = loop_for(args, count, 3);
  return loop ? finish(loop, lg_next_tick(loop->core, callback_of(args)), "next_tick") : NULL;
}

static PyObject *job_inheritance(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  lgpy_loop *loop = loop_for(args, count, 1);
  return loop ? PyLong_FromLong(lg_loop_inheritance(loop->core)) : NULL;
}

static PyObject *resumed_inheritance(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  lgpy_loop *loop = loop_for(args, count, 1);
  return loop ? PyLong_FromLong(lg_loop_resumed_inheritance(loop->core)) : NULL;
}

/* From (the address of an lgpy_watcher, an lg_mark, site, line). */
static PyObject *mark_stack(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  if (PyErr_Occurred()) return NULL;
  if (count != 4) return PyErr_Format(PyExc_TypeError, "mark_stack() takes four numbers");
  return PyBool_FromLong(lgpy_mark_stack(PyLong_AsVoidPtr(args[0]), (lg_mark)PyLong_AsLong(args[1]),
                                         (uint32_t)PyLong_AsLong(args[2]), PyLong_AsLong(args[3])));
}

static lg_result tell_observer(lg_loop *core, const lg_callback *self, lg_result input) {
  PyObject *rejected = input.kind == LG_THROW ? Py_True : Py_False;
  PyObject *result =
      PyObject_CallFunctionObjArgs(self->data, rejected, lgpy_object(input.value), NULL);
  if (!result) lgpy_interrupt(lgpy_loop_of(core));
  return (lg_result){result ? LG_VALUE : LG_ABORT, result};
}

static PyObject *observe(PyObject *module, PyObject *args) {
  lgpy_promise *promise = NULL;
  PyObject *observer = NULL;
  if (!PyArg_ParseTuple(args, "O!O", &lgpy_promise_type, &promise, &observer)) return NULL;
  lg_callback callback = {.fn = tell_observer, .data = Py_NewRef(observer)};
  return lgpy_unless_failed(Py_NewRef(Py_None), lg_promise_observe(&promise->core, callback), NULL);
}

static PyObject *mark_handled(PyObject *module, PyObject *args) {
  lgpy_promise *promise = NULL;
  if (!PyArg_ParseTuple(args, "O!", &lgpy_promise_type, &promise)) return NULL;
  return lgpy_unless_failed(Py_NewRef(Py_None), lg_promise_mark_handled(&promise->core), NULL);
}

bool lgpy_is_reported(uintptr_t promise) {
  return lg_promise_is_reported(&((lgpy_promise *)promise)->core);
}

PyMethodDef lgpy_job_functions[] = {
    {"queue_job", LGPY_METHOD(queue_job), METH_FASTCALL, NULL},
    {"queue_tick", LGPY_METHOD(queue_tick), METH_FASTCALL, NULL},
    {"job_inheritance", LGPY_METHOD(job_inheritance), METH_FASTCALL, NULL},
    {"resumed_inheritance", LGPY_METHOD(resumed_inheritance), METH_FASTCALL, NULL},
    {"mark_stack", LGPY_METHOD(mark_stack), METH_FASTCALL, NULL},
    {"observe", observe, METH_VARARGS, "Calls observer(is_rejected, outcome) as it is settled."},
    {"mark_handled", mark_handled, METH_VARARGS, NULL},
    {0},
};
