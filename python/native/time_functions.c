/* Lets a simulation answer the `time` module's functions on its own thread.
 *
 * The function objects themselves are changed, and not the module's attributes, so a name from
 * `from time import sleep` follows too. They are put back once no thread is simulating. */
#include "native.h"

/* loopglass/loop/virtual_time.py relies on this order. */
#define EACH_FUNCTION(X) \
  X(time) X(monotonic) X(perf_counter) X(time_ns) X(monotonic_ns) X(perf_counter_ns) X(sleep)

#define AS_INDEX(name) INDEX_##name,
enum { EACH_FUNCTION(AS_INDEX) FUNCTION_COUNT };

/* Code that reads an unmoving clock this often in one step may be waiting for it. */
enum { MANY_READINGS = 2000 };

typedef struct time_function {
  PyCFunctionObject *object; /* NULL if something else had taken its place in the module */
  PyMethodDef *original, replacement;
} time_function;

static time_function functions[FUNCTION_COUNT];
static int simulations;   /* that are running, on any thread */
static PyObject *running; /* a thread-local object, whose `loop` is the one being run or None */

static PyObject *answer(int index, PyObject *module, PyObject *argument) {
  /* A debugger's own code runs inside a trace function, and lives in real time. */
  PyObject *loop =
      lgpy_tracing_depth() ? Py_NewRef(Py_None) : PyObject_GetAttrString(running, "loop");
  if (!loop) return NULL;
  PyObject *result = loop == Py_None ? Py_NewRef(Py_NotImplemented)
                                     : PyObject_CallMethod(loop, "virtual_time", "iO", index,
                                                           lgpy_object(argument));
  Py_DECREF(loop);
  if (result != Py_NotImplemented) return result;
  Py_DECREF(result);
  return functions[index].original->ml_meth(module, argument);
}

#define AS_FUNCTION(name)                                                \
  static PyObject *answer_##name(PyObject *module, PyObject *argument) { \
    return answer(INDEX_##name, module, argument);                       \
  }
EACH_FUNCTION(AS_FUNCTION)

static void adopt(PyObject *module, int index, const char *name, PyCFunction replacement) {
  time_function *function = &functions[index];
  if (function->object) return;
  /* One that a mock is standing in for is looked for again at the next run. */
  PyObject *object = PyDict_GetItemString(PyModule_GetDict(module), name);
  if (!object || !PyCFunction_CheckExact(object) || PyCFunction_GET_SELF(object) != module ||
      PyCFunction_GET_FLAGS(object) != (index == INDEX_sleep ? METH_O : METH_NOARGS)) {
    return;
  }
  function->object = (PyCFunctionObject *)Py_NewRef(object);
  function->original = function->object->m_ml;
  function->replacement = *function->original;
  function->replacement.ml_meth = replacement;
}

PyObject *lgpy_follow_time(PyObject *module, PyObject *args) {
  PyObject *time_module = NULL;
  PyObject *running_loops = NULL;
  int begins = 0;
  if (!PyArg_ParseTuple(args, "O!Op", &PyModule_Type, &time_module, &running_loops, &begins)) {
    return NULL;
  }
  if (!running) running = Py_NewRef(running_loops);
#define AS_ADOPTION(name) adopt(time_module, INDEX_##name, #name, answer_##name);
  EACH_FUNCTION(AS_ADOPTION)
  simulations += begins ? 1 : -1;
  for (time_function *function = functions; function < functions + FUNCTION_COUNT; function++) {
    if (!function->object) continue;
    function->object->m_ml = simulations ? &function->replacement : function->original;
  }
  Py_RETURN_NONE;
}

bool lgpy_note_reading(lgpy_loop *loop) {
  lgpy_readings *readings = &loop->readings;
  uint64_t step = lg_loop_steps(loop->core);
  if (step != readings->step || lg_tell_time_ns(loop->core) != readings->time_ns)
    readings->count = 0;
  if (++readings->count >= MANY_READINGS) {
    PyObject *time = PyObject_GetAttrString((PyObject *)loop, "virtual_time");
    Py_XDECREF(time ? PyObject_CallMethod(time, "polled", "Ki", (unsigned long long)readings->count,
                                          MANY_READINGS)
                    : NULL);
    Py_XDECREF(time);
  }
  readings->step = step;
  readings->time_ns = lg_tell_time_ns(loop->core);
  return !PyErr_Occurred();
}
