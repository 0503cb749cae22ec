/* Tells a simulation when code on its thread takes or releases a threading.Lock or RLock. Event,
 * Condition, Semaphore and queue.Queue are made of those. As in time_functions.c the methods
 * themselves are changed, so locks that were made earlier follow too. */
#include "asyncio.h"

static _Thread_local PyObject *listener;

/* The listener returns once the lock is free, or gives False when the caller's patience ends. */
static PyObject *acquire(PyCFunction original, PyObject *lock, PyObject *args, PyObject *names) {
  if (listener) {
    PyObject *answer =
        PyObject_CallMethod(listener, "await_lock", "OOO", lock, args, names ? names : Py_None);
    if (answer != Py_True) return answer;
    Py_DECREF(answer);
  }
  return ((PyCFunctionWithKeywords)(void (*)(void))original)(lock, args, names);
}

static PyObject *restore(PyCFunction original, PyObject *lock, PyObject *args) {
  if (listener) {
    PyObject *answer = PyObject_CallMethod(listener, "await_lock", "O()O", lock, Py_None);
    if (!answer) return NULL;
    Py_DECREF(answer);
  }
  return original(lock, args);
}

static PyObject *release(PyCFunction original, PyObject *lock, PyObject *args) {
  PyObject *result = original(lock, args);
  if (!result || !listener) return result;
  PyObject *answer = PyObject_CallMethod(listener, "released", "O", lock);
  if (!answer) Py_CLEAR(result);
  Py_XDECREF(answer);
  return result;
}

#define EACH_WITH_KEYWORDS(X) \
  X(LockType, acquire) X(LockType, __enter__) X(RLock, acquire) X(RLock, __enter__)
#define EACH_OTHER(X)              \
  X(LockType, release, release)    \
  X(LockType, __exit__, release)   \
  X(RLock, release, release)       \
  X(RLock, __exit__, release)      \
  X(RLock, _release_save, release) \
  X(RLock, _acquire_restore, restore)

#define DEFINE_WITH_KEYWORDS(type, name)                                               \
  static PyCFunction usual_##type##name;                                               \
  static PyObject *our_##type##name(PyObject *lock, PyObject *args, PyObject *names) { \
    return acquire(usual_##type##name, lock, args, names);                             \
  }
#define DEFINE_OTHER(type, name, action)                              \
  static PyCFunction usual_##type##name;                              \
  static PyObject *our_##type##name(PyObject *lock, PyObject *args) { \
    return action(usual_##type##name, lock, args);                    \
  }
EACH_WITH_KEYWORDS(DEFINE_WITH_KEYWORDS)
EACH_OTHER(DEFINE_OTHER)

static bool replace(const char *type_name, const char *name, PyCFunction *usual, PyCFunction ours,
                    bool has_keywords) {
  if (*usual) return true;
  PyObject *module = PyImport_ImportModule("_thread");
  PyObject *type = module ? PyObject_GetAttrString(module, type_name) : NULL;
  PyMethodDef *method = type && PyType_Check(type) ? ((PyTypeObject *)type)->tp_methods : NULL;
  Py_XDECREF(type);
  Py_XDECREF(module);
  for (; method && method->ml_name; method++) {
    int flags = method->ml_flags;
    bool fits = has_keywords ? flags == (METH_VARARGS | METH_KEYWORDS)
                             : flags == METH_VARARGS || flags == METH_NOARGS;
    if (!fits || strcmp(method->ml_name, name) != 0) continue;
    *usual = method->ml_meth;
    method->ml_meth = ours;
    return true;
  }
  PyErr_Format(PyExc_RuntimeError, "threads can't be simulated with this Python's _thread.%s.%s",
               type_name, name);
  return false;
}

#define REPLACE(type, name, has_keywords)                                                       \
  if (!replace(#type, #name, &usual_##type##name, LGPY_METHOD(our_##type##name), has_keywords)) \
    return NULL;
#define REPLACE_WITH_KEYWORDS(type, name) REPLACE(type, name, true)
#define REPLACE_OTHER(type, name, action) REPLACE(type, name, false)

PyObject *aio_follow_locks(PyObject *module, PyObject *given) {
  EACH_WITH_KEYWORDS(REPLACE_WITH_KEYWORDS)
  EACH_OTHER(REPLACE_OTHER)
  PyObject *before = listener ? listener : Py_NewRef(Py_None);
  listener = given == Py_None ? NULL : Py_NewRef(given);
  return before;
}
