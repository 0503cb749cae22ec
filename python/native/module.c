/* Adds this folder's types and functions to the module that CFFI makes. */
#include "native.h"

lgpy_strings lgpy_text;
static PyObject *hooks;

PyObject *lgpy_hook(const char *name, const char *format, ...) {
  va_list values;
  va_start(values, format);
  PyObject *args = Py_VaBuildValue(format, values);
  va_end(values);
  PyObject *hook = args ? PyObject_GetAttrString(hooks, name) : NULL;
  PyObject *result = hook ? PyObject_CallObject(hook, args) : NULL;
  Py_XDECREF(hook);
  Py_XDECREF(args);
  return result;
}

void *lgpy_retain(uintptr_t object) { return Py_NewRef((PyObject *)object); }

static PyObject *take_object(PyObject *module, PyObject *address) {
  PyObject *object = PyLong_AsVoidPtr(address);
  return object || PyErr_Occurred() ? object : Py_NewRef(Py_None);
}

int lgpy_holder_traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(((lgpy_holder *)self)->held);
  return 0;
}

void lgpy_holder_dealloc(PyObject *self) {
  PyObject_GC_UnTrack(self);
  Py_DECREF(((lgpy_holder *)self)->held);
  PyObject_GC_Del(self);
}

static PyObject *call_trimmed(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  if (!count) return PyErr_Format(PyExc_TypeError, "call_trimmed() needs a function");
  return lgpy_call_trimmed(args[0], args + 1, count - 1);
}

static PyObject *raise_in_thread(PyObject *module, PyObject *args) {
  unsigned long thread = 0;
  PyObject *exception_type = NULL;
  if (!PyArg_ParseTuple(args, "kO", &thread, &exception_type)) return NULL;
  PyThreadState_SetAsyncExc(thread, exception_type);
  Py_RETURN_NONE;
}

/* Each simulation ends with a look through hundreds of objects, which is a fifth of a short run if
 * Python does it. */
static PyObject *coroutines_among(PyObject *module, PyObject *objects) {
  if (!PyList_Check(objects)) return PyErr_Format(PyExc_TypeError, "it needs a list");
  PyObject *found = PyList_New(0);
  for (Py_ssize_t i = 0; found && i < PyList_GET_SIZE(objects); i++) {
    PyObject *object = PyList_GET_ITEM(objects, i);
    if (PyCoro_CheckExact(object) && PyList_Append(found, object)) Py_CLEAR(found);
  }
  return found;
}

static PyMethodDef functions[] = {
    {"coroutines_among", coroutines_among, METH_O, NULL},
    {"raise_in_thread", raise_in_thread, METH_VARARGS,
     "Raises an exception class in the Python code that the thread with this id is running."},
    {"take_object", take_object, METH_O, NULL},
    {"resolve_promise", LGPY_METHOD(lgpy_resolve_promise), METH_FASTCALL,
     "resolve_promise(promise, value, rejects=False), for a promise made without its resolvers."},
    {"file_call", LGPY_METHOD(lgpy_file_call), METH_FASTCALL, NULL},
    {"simulate_file", lgpy_simulate_file, METH_VARARGS, "simulate_file(loop, path, contents)"},
    {"stack_room", lgpy_stack_room, METH_O, "Free bytes of C stack, less a reserve; at least 1."},
    {"call_unwatched", LGPY_METHOD(lgpy_call_unwatched), METH_FASTCALL,
     "Calls function(*args), which must call none of the user's code, with no line tracing."},
    {"call_trimmed", LGPY_METHOD(call_trimmed), METH_FASTCALL,
     "Calls function(*args), less the arguments that it has no parameters for."},
    {"column", lgpy_column, METH_VARARGS,
     "column(rows, name, numbers, is_time): the differences in one attribute, between commas."},
    {"follow_time", lgpy_follow_time, METH_VARARGS,
     "follow_time(time, running, begins): a virtual loop begins or ends a run."},
    {0},
};

static bool intern(PyObject **string, const char *text) {
  return (*string = PyUnicode_InternFromString(text)) != NULL;
}

static bool install(PyObject *module) {
  PyTypeObject *types[] = {&lgpy_loop_type,    &lgpy_timer_type,   &lgpy_handle_type,
                           &lgpy_promise_type, &lgpy_factory_type, &lgpy_resolver_type,
                           &lgpy_awaiter_type, &lgpy_port_type,    &lgpy_stream_type,
                           &lgpy_lines_type,   &lgpy_router_type};
  for (size_t i = 0; i < Py_ARRAY_LENGTH(types); i++) {
    if (PyModule_AddType(module, types[i])) return false;
  }
  /* Importing `types` for this one name would add a twentieth to importing loopglass. */
  if (PyModule_AddObjectRef(module, "CoroutineType", (PyObject *)&PyCoro_Type)) return false;
  hooks = PyImport_ImportModule("loopglass.binding.hooks");
  lgpy_text.package_path = hooks ? PyObject_GetAttrString(hooks, "PACKAGE_PATH") : NULL;
  return lgpy_text.package_path && lgpy_context_set_up() &&
         !PyModule_AddFunctions(module, functions) &&
         !PyModule_AddFunctions(module, lgpy_job_functions) &&
         !PyModule_AddFunctions(module, lgpy_work_functions) && !PyType_Ready(&lgpy_work_type) &&
         !PyModule_AddFunctions(module, lgpy_quickjs_functions) &&
         intern(&lgpy_text.name, "__name__") && intern(&lgpy_text.then, "then") &&
         intern(&lgpy_text.label, "label") && intern(&lgpy_text.resolve, "resolve") &&
         intern(&lgpy_text.reject, "reject") && intern(&lgpy_text.sleep, "sleep") &&
         intern(&lgpy_text.drive, "_drive") && intern(&lgpy_text.cr_frame, "cr_frame") &&
         intern(&lgpy_text.cr_await, "cr_await") && intern(&lgpy_text.write, "write") &&
         intern(&lgpy_text.none, "None");
}

int lgpy_install(void) {
  PyObject *module = PyImport_AddModule("loopglass._native");
  if (module && install(module)) return 0;
  PyErr_WriteUnraisable(NULL);
  return -ENOMEM;
}
