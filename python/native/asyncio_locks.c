/* Tells a simulation when code on its thread takes or releases a threading.Lock or RLock. Event,
 * Condition, Semaphore and queue.Queue are made of those. A SimpleQueue counts as a lock that is
 * free while it has items. As in time_functions.c the methods themselves are changed, so locks that
 * were made earlier follow too. */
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

static PyObject *tell_of_release(PyObject *lock, PyObject *result) {
  if (!result || !listener) return result;
  PyObject *answer = PyObject_CallMethod(listener, "released", "O", lock);
  if (!answer) Py_CLEAR(result);
  Py_XDECREF(answer);
  return result;
}

static PyObject *release(PyCFunction original, PyObject *lock, PyObject *args) {
  return tell_of_release(lock, original(lock, args));
}

typedef PyObject *(*fast_method)(PyObject *, PyObject *const *, Py_ssize_t, PyObject *);
static PyCFunction usual_get, usual_put, usual_put_nowait;

/* The listener returns once the call won't block, or raises queue.Empty. */
static PyObject *get(PyObject *queue, PyTypeObject *type, PyObject *const *args, Py_ssize_t count,
                     PyObject *names) {
  if (listener) {
    PyObject *unbound = PyObject_GetAttrString(listener, "await_item");
    PyObject *wait = unbound ? PyMethod_New(unbound, queue) : NULL;
    PyObject *answer = wait ? PyObject_Vectorcall(wait, args, (size_t)count, names) : NULL;
    Py_XDECREF(wait);
    Py_XDECREF(unbound);
    if (!answer) return NULL;
    Py_DECREF(answer);
  }
  return ((PyCMethod)(void (*)(void))usual_get)(queue, type, args, count, names);
}

#define DEFINE_PUT(name)                                                          \
  static PyObject *name(PyObject *queue, PyObject *const *args, Py_ssize_t count, \
                        PyObject *names) {                                        \
    fast_method usual = (fast_method)(void (*)(void))usual_##name;                \
    return tell_of_release(queue, usual(queue, args, count, names));              \
  }
DEFINE_PUT(put)
DEFINE_PUT(put_nowait)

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

static bool replace(const char *module_name, const char *type_name, const char *name,
                    PyCFunction *usual, PyCFunction ours, int wanted_flags) {
  if (*usual) return true;
  PyObject *module = PyImport_ImportModule(module_name);
  PyObject *type = module ? PyObject_GetAttrString(module, type_name) : NULL;
  PyMethodDef *method = type && PyType_Check(type) ? ((PyTypeObject *)type)->tp_methods : NULL;
  Py_XDECREF(type);
  Py_XDECREF(module);
  for (; method && method->ml_name; method++) {
    int flags = method->ml_flags == METH_NOARGS ? METH_VARARGS : method->ml_flags; /* alike in C */
    if (flags != wanted_flags || strcmp(method->ml_name, name) != 0) continue;
    *usual = method->ml_meth;
    method->ml_meth = ours;
    return true;
  }
  PyErr_Format(PyExc_RuntimeError, "threads can't be simulated with this Python's %s.%s.%s",
               module_name, type_name, name);
  return false;
}

#define REPLACE(module, type, name, usual, ours, flags) \
  if (!replace(module, #type, #name, &(usual), LGPY_METHOD(ours), flags)) return NULL;
#define REPLACE_IN_LOCK(type, name, flags) \
  REPLACE("_thread", type, name, usual_##type##name, our_##type##name, flags)
#define REPLACE_WITH_KEYWORDS(type, name) REPLACE_IN_LOCK(type, name, METH_VARARGS | METH_KEYWORDS)
#define REPLACE_OTHER(type, name, action) REPLACE_IN_LOCK(type, name, METH_VARARGS)

PyObject *aio_follow_locks(PyObject *module, PyObject *given) {
  EACH_WITH_KEYWORDS(REPLACE_WITH_KEYWORDS)
  EACH_OTHER(REPLACE_OTHER)
  REPLACE("_queue", SimpleQueue, get, usual_get, get, METH_METHOD | LGPY_KEYWORDS)
  REPLACE("_queue", SimpleQueue, put, usual_put, put, LGPY_KEYWORDS)
  REPLACE("_queue", SimpleQueue, put_nowait, usual_put_nowait, put_nowait, LGPY_KEYWORDS)
  PyObject *before = listener ? listener : Py_NewRef(Py_None);
  listener = given == Py_None ? NULL : Py_NewRef(given);
  return before;
}
