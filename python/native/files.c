/* Whole-file calls, and work on the pool. */
#include "native.h"

/* lg_callback.data is the user's callback or a promise; args is the path, or (path, encoding). */

static PyObject *stat_of(const lg_stat *stat) {
  return lgpy_hook("stat_result", "((IKKKIIK)(LLL))", stat->mode, (unsigned long long)stat->inode,
                   (unsigned long long)stat->device, (unsigned long long)stat->links, stat->user,
                   stat->group, (unsigned long long)stat->size, (long long)stat->accessed_ns,
                   (long long)stat->modified_ns, (long long)stat->changed_ns);
}

static PyObject *result_of(const lg_io_event *event, PyObject *args) {
  bool is_text = PyTuple_CheckExact(args);
  PyObject *path = is_text ? PyTuple_GET_ITEM(args, 0) : args;
  if (event->error) return lgpy_raise(lgpy_hook("io_error", "(iO)", event->error, path));
  if (event->stat) return stat_of(event->stat);
  if (!event->bytes) Py_RETURN_NONE;
  if (!is_text) return PyBytes_FromStringAndSize(event->bytes, (Py_ssize_t)event->size);
  const char *encoding = PyUnicode_AsUTF8(PyTuple_GET_ITEM(args, 1));
  return encoding ? PyUnicode_Decode(event->bytes, (Py_ssize_t)event->size, encoding, NULL) : NULL;
}

static lg_result file_done(lg_loop *core, const lg_callback *self, lg_result input) {
  lgpy_loop *loop = lgpy_loop_of(core);
  PyObject *value = result_of(input.value, self->args);
  lg_result outcome = value ? LG_OK(value) : lgpy_catch(loop);
  if (outcome.kind == LG_ABORT) return outcome;
  if (!self->context) return lgpy_resolve(self->data, 0, outcome) ? LG_OK(NULL) : lgpy_catch(loop);
  PyObject *args[] = {value ? Py_None : outcome.value, lgpy_object(value)};
  PyObject *context = lgpy_context_enter(loop, self->context);
  lg_result result =
      lgpy_finish_call(loop, context ? lgpy_call_trimmed(self->data, args, 2) : NULL);
  if (context) lgpy_context_leave(loop, context);
  Py_DECREF((PyObject *)outcome.value);
  return result;
}

/* Every file call's first arguments are: loop, callback or None, label or None, path, encoding or
 * None. */
enum { LOOP, CALLBACK, LABEL, PATH, ENCODING, DATA, APPEND };

typedef struct file_call {
  lg_loop *core;
  lg_callback callback;
  PyObject *path, *returned;
} file_call;

static bool begin(const char *name, PyObject *const *args, Py_ssize_t count, Py_ssize_t wanted,
                  file_call *call) {
  if (count != wanted || !PyObject_TypeCheck(args[LOOP], &lgpy_loop_type)) {
    PyErr_Format(PyExc_TypeError, "use loop.fs.%s()", name);
    return false;
  }
  lgpy_loop *loop = (lgpy_loop *)args[LOOP];
  bool calls = args[CALLBACK] != Py_None;
  PyObject *label = args[LABEL] == Py_None ? NULL : args[LABEL];
  if (!lgpy_is_open(loop) || (calls && !lgpy_check_callable(name, args[CALLBACK]))) return false;
  if (label && !lgpy_check_label(name, label)) return false;
  PyObject *path = PyOS_FSPath(args[PATH]);
  PyObject *made = NULL;
  if (path && PyUnicode_FSConverter(path, (void *)&call->path)) {
    if (args[ENCODING] != Py_None) Py_SETREF(path, PyTuple_Pack(2, path, args[ENCODING]));
    if (path) made = calls ? lgpy_context_snapshot(loop) : (PyObject *)lgpy_promise_new(loop);
    if (!made) Py_DECREF(call->path);
  }
  if (!made) {
    Py_XDECREF(path);
    return false;
  }
  call->core = loop->core;
  call->returned = Py_NewRef(calls ? Py_None : made);
  call->callback = (lg_callback){file_done, calls ? Py_NewRef(args[CALLBACK]) : made, path,
                                 calls ? made : NULL, Py_XNewRef(label)};
  return true;
}

static PyObject *end(file_call *call, int status) {
  Py_DECREF(call->path);
  return lgpy_unless_failed(call->returned, status, NULL);
}

static PyObject *read_file(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  file_call call = {0};
  if (!begin("read_file", args, count, ENCODING + 1, &call)) return NULL;
  return end(&call, lg_read_file(call.core, PyBytes_AS_STRING(call.path), call.callback));
}

static PyObject *write_file(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  file_call call = {0};
  Py_buffer data;
  if (count != APPEND + 1) return PyErr_Format(PyExc_TypeError, "use loop.fs.write_file()");
  if (PyObject_GetBuffer(args[DATA], &data, PyBUF_SIMPLE)) return NULL;
  PyObject *returned = NULL;
  if (begin("write_file", args, count, count, &call)) {
    returned = end(&call, lg_write_file(call.core, PyBytes_AS_STRING(call.path), data.buf,
                                        (size_t)data.len, args[APPEND] == Py_True, call.callback));
  }
  PyBuffer_Release(&data);
  return returned;
}

static PyObject *stat_file(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  file_call call = {0};
  if (!begin("stat", args, count, ENCODING + 1, &call)) return NULL;
  return end(&call, lg_stat_file(call.core, PyBytes_AS_STRING(call.path), call.callback));
}

static void call_work(void *work, bool cancelled) {
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject *result = cancelled ? Py_NewRef(Py_None) : PyObject_CallNoArgs(work);
  if (!result) PyErr_WriteUnraisable(work);
  Py_XDECREF(result);
  Py_DECREF((PyObject *)work);
  PyGILState_Release(state);
}

int lgpy_queue_work(lg_loop *core, uintptr_t work, const lg_latency *duration, lg_callback done) {
  return lg_queue_work(core, call_work, lgpy_retain(work), duration, done);
}

PyMethodDef lgpy_file_functions[] = {
    {"read_file", LGPY_METHOD(read_file), METH_FASTCALL, NULL},
    {"write_file", LGPY_METHOD(write_file), METH_FASTCALL, NULL},
    {"stat_file", LGPY_METHOD(stat_file), METH_FASTCALL, NULL},
    {0},
};
