/* While a loop records: names each handle, and notes what each task is waiting for.
 *
 * A step of a task has the task's name and the line at which it goes on. The second name of that
 * site is what the task awaits there. */
#include "asyncio.h"

/* A task's record is a list of these. */
enum { TASK, NUMBER, LABEL, SITE, STATE, RECORD_SIZE };
/* Beside the lg_task_state values: it has not had a step yet, or is having one. */
enum { NEW = -1, RUNNING = -2 };

typedef struct place {
  PyObject *code; /* of the user's innermost function, or NULL */
  int instruction;
  PyObject *callee; /* the code of the library's function that it is in, or NULL */
} place;

static long get(PyObject *record, int field) {
  return PyLong_AsLong(PyList_GET_ITEM(record, field));
}

static void set(PyObject *record, int field, long value) {
  PyObject *number = PyLong_FromLong(value);
  if (number) PyList_SetItem(record, field, number);
}

static bool is_library(PyObject *file) {
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(aio.library_paths); i++) {
    PyObject *path = PyTuple_GET_ITEM(aio.library_paths, i);
    if (PyUnicode_Tailmatch(file, path, 0, PY_SSIZE_T_MAX, -1)) return true;
  }
  return false;
}

/* It is asked several times for each step, mostly about the same two files. */
static bool is_users(PyObject *code) {
  static PyObject *last_files[2]; /* a library's, and the user's */
  PyObject *file = ((PyCodeObject *)code)->co_filename;
  if (file == last_files[0] || file == last_files[1]) return file == last_files[1];
  bool answer = !is_library(file);
  Py_XSETREF(last_files[answer], Py_NewRef(file));
  return answer;
}

/* The codes in a place are borrowed from frames and coroutines that outlast its use. */
static place find_caller(void) {
  AIO_NAME(runs_loop, "_run_once");
  place found = {0};
  PyFrameObject *frame = (PyFrameObject *)Py_XNewRef((PyObject *)PyEval_GetFrame());
  while (frame) {
    PyCodeObject *code = PyFrame_GetCode(frame);
    Py_DECREF(code);
    if (code->co_name == runs_loop) break;
    if (is_users((PyObject *)code)) {
      found = (place){(PyObject *)code, PyFrame_GetLasti(frame), NULL};
      break;
    }
    Py_SETREF(frame, PyFrame_GetBack(frame));
  }
  Py_XDECREF(frame);
  return found;
}

/* Borrowed, or NULL on failure. As an attribute it raises an audit event, which is slow. */
static PyObject *code_of(PyObject *coroutine) {
#if PY_VERSION_HEX >= 0x030C0000
  AIO_NAME(cr_code, "cr_code");
  PyObject *code = PyObject_GetAttr(coroutine, cr_code);
  Py_XDECREF(code);
  return code;
#else
  return (PyObject *)((PyCoroObject *)coroutine)->cr_code;
#endif
}

static place find_await(PyObject *task) {
  AIO_NAME(get_coro, "get_coro");
  place found = {0};
  PyObject *coroutine = PyObject_CallMethodNoArgs(task, get_coro);
  while (coroutine && PyCoro_CheckExact(coroutine)) {
    PyObject *code = code_of(coroutine);
    if (code && is_users(code)) {
      PyObject *frame = PyObject_GetAttr(coroutine, lgpy_text.cr_frame);
      bool is_live = frame && PyFrame_Check(frame);
      if (is_live) found = (place){code, PyFrame_GetLasti((PyFrameObject *)frame), NULL};
      Py_XDECREF(frame);
    } else if (!found.callee) {
      found.callee = code;
    }
    Py_SETREF(coroutine, PyErr_Occurred() ? NULL : PyObject_GetAttr(coroutine, lgpy_text.cr_await));
  }
  Py_XDECREF(coroutine);
  return found;
}

/* The task that the callback is a step of, borrowed; or NULL. */
static PyObject *task_of(PyObject *callback) {
  AIO_NAME(self_name, "__self__");
  PyObject *owner = NULL;
  if (!callback) return NULL;
  if (PyCFunction_Check(callback)) {
    bool wakes = !strcmp(((PyCFunctionObject *)callback)->m_ml->ml_name, "task_wakeup");
    owner = wakes ? PyCFunction_GET_SELF(callback) : NULL;
  } else if (!PyFunction_Check(callback) &&
             strstr(Py_TYPE(callback)->tp_name, "TaskStepMethWrapper")) {
    if (!(owner = PyObject_GetAttr(callback, self_name))) PyErr_Clear();
    Py_XDECREF(owner);
  }
  return owner && PyObject_TypeCheck(owner, aio.task_type) ? owner : NULL;
}

static uint32_t site_at(aio_loop *loop, PyObject *name, PyObject *second_name, place where) {
  if (!name || !second_name || PyErr_Occurred()) return 0;
  return lgpy_site_number(loop->engine, name, second_name, where.code, where.instruction);
}

static void mark(aio_loop *loop, PyObject *record, lg_task_state state) {
  int64_t detail = (int64_t)get(record, NUMBER) * LG_TASK_STATES + state;
  if (PyErr_Occurred()) return;
  lg_record_mark(loop->core, LG_MARK_TASK, (uint32_t)get(record, SITE), detail);
}

static void name_task(aio_loop *loop, PyObject *record) {
  AIO_NAME(task_label, "task_label");
  PyObject *task = PyList_GET_ITEM(record, TASK);
  PyObject *label = PyObject_CallMethodOneArg(aio.hooks, task_label, task);
  if (!label) return;
  PyList_SetItem(record, LABEL, label);
  set(record, SITE, (long)site_at(loop, label, Py_None, find_await(task)));
}

/* A new reference, or NULL with an exception raised. */
static PyObject *record_of(aio_loop *loop, PyObject *task) {
  PyObject *key = PyLong_FromVoidPtr(task);
  PyObject *record = key ? Py_XNewRef(PyDict_GetItem(loop->tasks, key)) : NULL;
  if (key && !record) {
    record = Py_BuildValue("[OLOii]", task, (long long)++loop->task_count, Py_None, 0, NEW);
    if (record && !PyDict_SetItem(loop->tasks, key, record)) name_task(loop, record);
    if (PyErr_Occurred()) Py_CLEAR(record);
  }
  Py_XDECREF(key);
  return record;
}

static PyObject *awaited_name(PyObject *task, place where) {
  AIO_NAME(awaited, "awaited");
  if (!where.callee) return PyObject_CallMethodOneArg(aio.hooks, awaited, task);
#if PY_VERSION_HEX >= 0x030B0000
  return Py_NewRef(((PyCodeObject *)where.callee)->co_qualname);
#else
  return Py_NewRef(((PyCodeObject *)where.callee)->co_name);
#endif
}

static void note_await(aio_loop *loop, PyObject *record) {
  PyObject *task = PyList_GET_ITEM(record, TASK);
  place where = find_await(task);
  PyObject *awaited = PyErr_Occurred() ? NULL : awaited_name(task, where);
  set(record, SITE, (long)site_at(loop, PyList_GET_ITEM(record, LABEL), awaited, where));
  Py_XDECREF(awaited);
}

static uint32_t describe_step(aio_loop *loop, PyObject *task) {
  PyObject *record = record_of(loop, task);
  if (!record) return 0;
  /* It may be queued by its own step, or have run eagerly inside another's. */
  if (get(record, STATE) == RUNNING) note_await(loop, record);
  if (get(record, STATE) != NEW) set(record, STATE, LG_TASK_READY);
  mark(loop, record, LG_TASK_READY);
  uint32_t site = PyErr_Occurred() ? 0 : (uint32_t)get(record, SITE);
  Py_DECREF(record);
  return site;
}

uint32_t aio_describe(PyObject *handle) {
  AIO_NAME(callback_label, "callback_label");
  AIO_NAME(ends_sleep, "_set_result_unless_cancelled");
  aio_loop *loop = aio_loop_of(handle);
  PyObject *callback = aio_callback_of(handle);
  if (!loop || !loop->tasks || !callback) return 0;
  PyObject *task = task_of(callback);
  if (task) return describe_step(loop, task);
  bool is_sleep = Py_IS_TYPE(handle, aio.timer_type) && PyFunction_Check(callback) &&
                  ((PyFunctionObject *)callback)->func_name == ends_sleep;
  PyObject *name = is_sleep ? Py_NewRef(lgpy_text.sleep)
                            : PyObject_CallMethodOneArg(aio.hooks, callback_label, callback);
  uint32_t site = name ? site_at(loop, name, Py_None, find_caller()) : 0;
  Py_XDECREF(name);
  return site;
}

PyObject *aio_begin_step(aio_loop *loop, PyObject *callback) {
  if (lg_running_event(loop->core) == LG_NO_ID) { /* The recording is over. */
    Py_CLEAR(loop->tasks);
    return NULL;
  }
  PyObject *task = task_of(callback);
  PyObject *record = task ? record_of(loop, task) : NULL;
  if (record && get(record, STATE) == NEW) {
    name_task(loop, record);
    if (!PyErr_Occurred()) lg_asyncio_rename_step(loop->core, (uint32_t)get(record, SITE));
  }
  if (record) set(record, STATE, RUNNING);
  if (PyErr_Occurred()) lgpy_interrupt(loop->engine);
  return record;
}

static void note_end(aio_loop *loop, PyObject *record) {
  AIO_NAME(ending, "ending");
  PyObject *task = PyList_GET_ITEM(record, TASK);
  PyObject *state = PyObject_CallMethodOneArg(aio.hooks, ending, task);
  if (state) mark(loop, record, (lg_task_state)PyLong_AsLong(state));
  PyObject *key = state ? PyLong_FromVoidPtr(task) : NULL;
  if (key && loop->tasks) PyDict_DelItem(loop->tasks, key);
  Py_XDECREF(key);
  Py_XDECREF(state);
}

void aio_end_step(aio_loop *loop, PyObject *record) {
  AIO_NAME(done, "done");
  if (get(record, STATE) == RUNNING) {
    PyObject *is_done = PyObject_CallMethodNoArgs(PyList_GET_ITEM(record, TASK), done);
    if (is_done == Py_True) {
      note_end(loop, record);
    } else if (is_done) {
      note_await(loop, record);
      set(record, STATE, LG_TASK_WAITING);
      mark(loop, record, LG_TASK_WAITING);
    }
    Py_XDECREF(is_done);
  }
  if (PyErr_Occurred()) lgpy_interrupt(loop->engine);
  Py_DECREF(record);
}
