/* Notices when simulated code reaches for a real socket, process or thread. An audit hook can never
 * be removed, and one in Python would slow every audited call, so this one is in C. */
#include "asyncio.h"

static _Thread_local PyObject *refuse;

static int audit(const char *event, PyObject *args, void *unused) {
  static const char *const leaving[] = {
      "socket.connect",   "socket.sendto", "socket.getaddrinfo",           "socket.gethostbyname",
      "subprocess.Popen", "os.system",     "_thread.start_new_thread",     "os.posix_spawn",
      "os.fork",          "os.spawn",      "_thread.start_joinable_thread"};
  if (event[1] == 'b' || !refuse) return 0; /* "object.__getattr__" comes at every step. */
  for (size_t i = 0; i < Py_ARRAY_LENGTH(leaving); i++) {
    if (strcmp(event, leaving[i]) != 0) continue;
    PyObject *result = PyObject_CallFunction(refuse, "s", event);
    Py_XDECREF(result);
    return result ? 0 : -1;
  }
  return 0;
}

#if PY_VERSION_HEX < 0x030C0000
/* These versions may start a thread with no audit event. */
static PyCFunction usual_start;

static PyObject *start_thread(PyObject *module, PyObject *args) {
  return audit("_thread.start_new_thread", args, NULL) ? NULL : usual_start(module, args);
}

static bool audit_threads(void) {
  PyObject *module = PyImport_ImportModule("_thread");
  const PyModuleDef *definition = module ? PyModule_GetDef(module) : NULL;
  Py_XDECREF(module);
  for (PyMethodDef *one = definition ? definition->m_methods : NULL; one && one->ml_name; one++) {
    if (usual_start || strcmp(one->ml_name, "start_new_thread") != 0) continue;
    usual_start = one->ml_meth;
    one->ml_meth = start_thread;
  }
  return !PyErr_Occurred();
}
#else
static bool audit_threads(void) { return true; }
#endif

PyObject *aio_guard(PyObject *module, PyObject *function) {
  static bool is_installed;
  if (!is_installed && (!audit_threads() || PySys_AddAuditHook(audit, NULL))) return NULL;
  is_installed = true;
  PyObject *before = refuse ? refuse : Py_NewRef(Py_None);
  refuse = function == Py_None ? NULL : Py_NewRef(function);
  return before;
}
