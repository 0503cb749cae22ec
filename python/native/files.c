/* Whole-file calls. */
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

/* file_call()'s arguments. The mode is an lg_file_mode, or None for stat. All but the loop and the
 * path may be None. */
enum { LOOP, CALLBACK, LABEL, PATH, MODE, ENCODING, DATA, ARGUMENT_COUNT };

static int start(lg_loop *core, long mode, const char *path, PyObject *data, lg_callback done) {
  if (mode < 0) return lg_stat_file(core, path, done);
  if (!PyBytes_Check(data)) return lg_read_file(core, path, done);
  return lg_write_file(core, path, PyBytes_AS_STRING(data), (size_t)PyBytes_GET_SIZE(data),
                       mode == LG_FILE_APPEND, done);
}

PyObject *lgpy_file_call(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  if (count != ARGUMENT_COUNT || !PyObject_TypeCheck(args[LOOP], &lgpy_loop_type)) {
    return PyErr_Format(PyExc_TypeError, "use loop.fs");
  }
  lgpy_loop *loop = (lgpy_loop *)args[LOOP];
  long mode = PyLong_CheckExact(args[MODE]) ? PyLong_AsLong(args[MODE]) : -1;
  const char *name = mode < 0 ? "stat" : "write_file";
  if (mode == LG_FILE_READ) name = "read_file";
  bool calls = args[CALLBACK] != Py_None;
  PyObject *label = args[LABEL] == Py_None ? NULL : args[LABEL];
  if (!lgpy_is_open(loop) || (calls && !lgpy_check_callable(name, args[CALLBACK]))) return NULL;
  PyObject *path = lgpy_check_label(name, label) ? PyOS_FSPath(args[PATH]) : NULL;
  PyObject *encoded = NULL;
  PyObject *made = NULL; /* the callback's context, or the promise */
  if (path && PyUnicode_FSConverter(path, (void *)&encoded)) {
    if (args[ENCODING] != Py_None) Py_SETREF(path, PyTuple_Pack(2, path, args[ENCODING]));
    if (path) made = calls ? lgpy_context_snapshot(loop) : (PyObject *)lgpy_promise_new(loop);
  }
  PyObject *returned = made ? Py_NewRef(calls ? Py_None : made) : NULL;
  int status = 0;
  if (made) {
    lg_callback done = {file_done, calls ? Py_NewRef(args[CALLBACK]) : made, Py_NewRef(path),
                        calls ? made : NULL, Py_XNewRef(label)};
    status = start(loop->core, mode, PyBytes_AS_STRING(encoded), args[DATA], done);
  }
  Py_XDECREF(path);
  Py_XDECREF(encoded);
  return lgpy_unless_failed(returned, status, NULL);
}

PyObject *lgpy_simulate_file(PyObject *module, PyObject *args) {
  lgpy_loop *loop = NULL;
  PyObject *path = NULL;
  const char *bytes = NULL;
  Py_ssize_t size = 0;
  if (!PyArg_ParseTuple(args, "O!O&s#", &lgpy_loop_type, &loop, PyUnicode_FSConverter, &path,
                        &bytes, &size)) {
    return NULL;
  }
  bool is_open = lgpy_is_open(loop);
  int status =
      is_open ? lg_simulate_file(loop->core, PyBytes_AS_STRING(path), bytes, (size_t)size) : 0;
  Py_DECREF(path);
  return is_open ? lgpy_unless_failed(Py_NewRef(Py_None), status, NULL) : NULL;
}
