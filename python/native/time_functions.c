/* Lets a simulation answer the `time` module's functions, and datetime.now, on its own thread.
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

/* What the running loop says, or NotImplemented. */
static PyObject *ask(int index, PyObject *argument) {
  /* A debugger's own code runs inside a trace function, and lives in real time. */
  PyObject *loop =
      lgpy_tracing_depth() ? Py_NewRef(Py_None) : PyObject_GetAttrString(running, "loop");
  if (!loop) return NULL;
  PyObject *result = loop == Py_None ? Py_NewRef(Py_NotImplemented)
                                     : PyObject_CallMethod(loop, "virtual_time", "iO", index,
                                                           lgpy_object(argument));
  Py_DECREF(loop);
  return result;
}

static PyObject *answer(int index, PyObject *module, PyObject *argument) {
  PyObject *result = ask(index, argument);
  if (result != Py_NotImplemented) return result;
  Py_DECREF(result);
  return functions[index].original->ml_meth(module, argument);
}

#define AS_FUNCTION(name)                                                \
  static PyObject *answer_##name(PyObject *module, PyObject *argument) { \
    return answer(INDEX_##name, module, argument);                       \
  }
EACH_FUNCTION(AS_FUNCTION)

/* datetime.now and utcnow read the system's clock for themselves. Their methods are changed in
 * place, and the loop is shown the real answer, from which it takes the class and the time zone. */
typedef PyObject *(*with_keywords)(PyObject *, PyObject *const *, Py_ssize_t, PyObject *);
enum { NOW, UTCNOW, DATE_METHOD_COUNT };
static PyMethodDef *date_methods[DATE_METHOD_COUNT];
static PyCFunction date_originals[DATE_METHOD_COUNT];

static PyObject *correct_date(int method, PyObject *real) {
  PyObject *result = real ? ask(FUNCTION_COUNT + method, real) : NULL;
  if (result == Py_NotImplemented) Py_SETREF(result, Py_NewRef(real));
  Py_XDECREF(real);
  return result;
}

static PyObject *answer_now(PyObject *type, PyObject *const *args, Py_ssize_t count,
                            PyObject *names) {
  with_keywords original = (with_keywords)(void (*)(void))date_originals[NOW];
  return correct_date(NOW, original(type, args, count, names));
}

static PyObject *answer_utcnow(PyObject *type, PyObject *unused) {
  return correct_date(UTCNOW, date_originals[UTCNOW](type, unused));
}

static bool adopt_date_methods(void) {
  static const char *const names[] = {"now", "utcnow"};
  static const int flags[] = {METH_CLASS | METH_FASTCALL | METH_KEYWORDS, METH_CLASS | METH_NOARGS};
  static bool has_looked;
  if (has_looked) return true;
  PyObject *module = PyImport_ImportModule("_datetime");
  PyObject *type = module ? PyObject_GetAttrString(module, "datetime") : NULL;
  has_looked = type != NULL;
  PyMethodDef *method = type && PyType_Check(type) ? ((PyTypeObject *)type)->tp_methods : NULL;
  for (; method && method->ml_name; method++) {
    for (int i = 0; i < DATE_METHOD_COUNT; i++) {
      if (strcmp(method->ml_name, names[i]) != 0 || method->ml_flags != flags[i]) continue;
      if (date_methods[i]) continue; /* Another thread got here during the import. */
      date_methods[i] = method;
      date_originals[i] = method->ml_meth;
    }
  }
  Py_XDECREF(type);
  Py_XDECREF(module);
  return has_looked;
}

static void switch_date_methods(bool follow) {
  const PyCFunction replacements[] = {LGPY_METHOD(answer_now), answer_utcnow};
  for (int i = 0; i < DATE_METHOD_COUNT; i++) {
    if (date_methods[i]) date_methods[i]->ml_meth = follow ? replacements[i] : date_originals[i];
  }
}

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
  if (begins && !adopt_date_methods()) return NULL;
  if (!running) running = Py_NewRef(running_loops);
#define AS_ADOPTION(name) adopt(time_module, INDEX_##name, #name, answer_##name);
  EACH_FUNCTION(AS_ADOPTION)
  simulations += begins ? 1 : -1;
  switch_date_methods(simulations > 0);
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
