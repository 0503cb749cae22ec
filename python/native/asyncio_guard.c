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

PyObject *aio_guard(PyObject *module, PyObject *function) {
  static bool is_installed;
  if (!is_installed && PySys_AddAuditHook(audit, NULL)) return NULL;
  is_installed = true;
  PyObject *before = refuse ? refuse : Py_NewRef(Py_None);
  refuse = function == Py_None ? NULL : Py_NewRef(function);
  return before;
}
