/* Lets Python look in on QuickJS while it matches a regular expression, which no line of a
 * program can poll from. The quickjs package offers no hook, so this uses the engine's own. */
#include <time.h>

#include "native.h"

/* The engine calls its hook about every 0.1 ms. */
enum { CALLS_BETWEEN_POLLS = 128 };

/* A quickjs.Context, as its package lays it out. knows_quickjs checks that. */
typedef struct quickjs_context {
  PyObject_HEAD
  void *runtime, *context;
  int has_time_limit;
  clock_t time_limit;
  PyThreadState *thread; /* while the engine runs without the GIL */
  clock_t interrupt_data[2];
  void *callables;
} quickjs_context;

typedef int (*interrupt_hook)(void *context, void *state);
typedef void (*hook_setter)(void *runtime, interrupt_hook hook, void *state);

/* Its objects are borrowed. */
typedef struct quickjs_poll {
  quickjs_context *context;
  lgpy_loop *loop;
  PyObject *function;
  unsigned calls;
} quickjs_poll;

static int poll_python(void *unused, void *state) {
  quickjs_poll *poll = state;
  quickjs_context *context = poll->context;
  if (++poll->calls % CALLS_BETWEEN_POLLS || !context->thread) return 0;
  PyEval_RestoreThread(context->thread);
  context->thread = NULL;
  /* With an exception still raised, the engine is unwinding already and Python can't be called. */
  PyObject *result = PyErr_Occurred() ? Py_NewRef(Py_None) : PyObject_CallNoArgs(poll->function);
  bool failed = !result;
  if (failed) lgpy_interrupt(poll->loop);
  Py_XDECREF(result);
  context->thread = PyEval_SaveThread();
  return failed;
}

static PyObject *knows_quickjs(PyObject *module, PyObject *args) {
  const quickjs_context *context = NULL;
  int seconds = 0;
  if (!PyArg_ParseTuple(args, "Oi", &context, &seconds)) return NULL;
  return PyBool_FromLong(Py_TYPE(context)->tp_basicsize == sizeof *context &&
                         context->has_time_limit == 1 && !context->thread &&
                         context->time_limit == (clock_t)seconds * CLOCKS_PER_SEC);
}

static PyObject *poll_quickjs(PyObject *module, PyObject *args) {
  quickjs_poll poll = {0};
  unsigned long long setter = 0;
  if (!PyArg_ParseTuple(args, "OKO!O", &poll.context, &setter, &lgpy_loop_type, &poll.loop,
                        &poll.function)) {
    return NULL;
  }
  PyObject *state = PyByteArray_FromStringAndSize((const char *)&poll, sizeof poll);
  if (!state) return NULL;
  ((hook_setter)(uintptr_t)setter)(poll.context->runtime, poll_python,
                                   PyByteArray_AS_STRING(state));
  return state;
}

PyMethodDef lgpy_quickjs_functions[] = {
    {"knows_quickjs", knows_quickjs, METH_VARARGS,
     "Whether a Context, given a time limit of that many seconds, is laid out as we expect."},
    {"poll_quickjs", poll_quickjs, METH_VARARGS,
     "poll_quickjs(context, setter's address, loop, function) gives the hook's state."},
    {0},
};
