/* What runs for each print of a recorded loop. loopglass/loop/output.py has the rest. */
#include "native.h"

#include <structmember.h>

/* ---- PrintedLines: the base of one loop's Output ---- */

typedef struct printed_lines {
  PyObject_HEAD
  lg_loop *core; /* NULL if the lines are recorded nowhere */
  PyObject *lines, *unfinished;
  double first_print_ms, print_ms;
  int tracing_depth;
  char echo;
} printed_lines;

static PyObject *new_lines(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  printed_lines *self = (printed_lines *)type->tp_alloc(type, 0);
  if (self && !((self->lines = PyList_New(0)) && (self->unfinished = PyList_New(0)))) {
    Py_CLEAR(self);
  }
  return (PyObject *)self;
}

static void free_lines(printed_lines *self) {
  Py_XDECREF(self->lines);
  Py_XDECREF(self->unfinished);
  Py_TYPE(self)->tp_free(self);
}

void lgpy_record_prints(uintptr_t lines, lg_loop *core) { ((printed_lines *)lines)->core = core; }

static bool charge(printed_lines *self, lg_cost_kind kind, double usual_ms) {
  int status = self->core && usual_ms > 0 ? lg_charge(self->core, kind, usual_ms) : 0;
  return !status || lgpy_raise_status(status, NULL);
}

static bool charge_first_print(printed_lines *self) {
  double usual_ms = self->first_print_ms;
  self->first_print_ms = 0;
  return charge(self, LG_COST_FIRST_PRINT, usual_ms);
}

static PyObject *load_console(printed_lines *self, PyObject *unused) {
  return charge_first_print(self) ? Py_NewRef(Py_None) : NULL;
}

static bool add_part(printed_lines *self, PyObject *text, Py_ssize_t start, Py_ssize_t end) {
  if (start == end) return true;
  PyObject *part = PyUnicode_Substring(text, start, end);
  bool is_added = part && !PyList_Append(self->unfinished, part);
  Py_XDECREF(part);
  return is_added;
}

static bool end_line(printed_lines *self) {
  uint32_t index = (uint32_t)PyList_GET_SIZE(self->lines);
  PyObject *nothing = PyUnicode_New(0, 0);
  PyObject *line = nothing ? PyUnicode_Join(nothing, self->unfinished) : NULL;
  bool is_added = line && !PyList_Append(self->lines, line) &&
                  !PyList_SetSlice(self->unfinished, 0, PY_SSIZE_T_MAX, NULL);
  Py_XDECREF(nothing);
  Py_XDECREF(line);
  if (!is_added) return false;
  if (self->core) lg_record_mark(self->core, LG_MARK_OUTPUT, index, 0);
  if (self->print_ms <= 0) return true;
  return charge_first_print(self) && charge(self, LG_COST_PRINT, self->print_ms);
}

static PyObject *write_lines(printed_lines *self, PyObject *text) {
  if (!PyUnicode_Check(text)) {
    return PyErr_Format(PyExc_TypeError, "write() argument must be str, not %s",
                        Py_TYPE(text)->tp_name);
  }
  Py_ssize_t length = PyUnicode_GetLength(text);
  Py_ssize_t start = 0;
  for (Py_ssize_t end; (end = PyUnicode_FindChar(text, '\n', start, length, 1)) >= 0;) {
    if (!add_part(self, text, start, end) || !end_line(self)) return NULL;
    start = end + 1;
  }
  if (!add_part(self, text, start, length)) return NULL;
  if (self->core && start < length) lg_record_mark(self->core, LG_MARK_TEXT, 0, length - start);
  Py_RETURN_NONE;
}

static PyMethodDef lines_methods[] = {
    {"write", (PyCFunction)write_lines, METH_O, NULL},
    {"load_console", (PyCFunction)load_console, METH_NOARGS,
     "Takes the time that the engine does to load it, unless it has already."},
    {0},
};

static PyMemberDef lines_members[] = {
    {"_lines", T_OBJECT, offsetof(printed_lines, lines), READONLY, NULL},
    {"_unfinished", T_OBJECT, offsetof(printed_lines, unfinished), READONLY, NULL},
    {"first_print_ms", T_DOUBLE, offsetof(printed_lines, first_print_ms), 0, NULL},
    {"print_ms", T_DOUBLE, offsetof(printed_lines, print_ms), 0, NULL},
    {"tracing_depth", T_INT, offsetof(printed_lines, tracing_depth), 0, NULL},
    {"echo", T_BOOL, offsetof(printed_lines, echo), 0, NULL},
    {0},
};

PyTypeObject lgpy_lines_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.PrintedLines",
    .tp_basicsize = sizeof(printed_lines),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = new_lines,
    .tp_dealloc = (destructor)free_lines,
    .tp_methods = lines_methods,
    .tp_members = lines_members,
};

/* ---- PrintRouter: the base of what stands in for sys.stdout ---- */

typedef struct router {
  PyObject_HEAD
  PyObject *captures; /* a dict: each capturing thread's PrintedLines, by its id */
  PyObject *stream;
} router;

static PyObject *new_router(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  router *self = (router *)type->tp_alloc(type, 0);
  if (self && !(self->captures = PyDict_New())) Py_CLEAR(self);
  return (PyObject *)self;
}

static void free_router(router *self) {
  Py_XDECREF(self->captures);
  Py_XDECREF(self->stream);
  Py_TYPE(self)->tp_free(self);
}

static bool write_to(PyObject *target, PyObject *text) {
  Py_INCREF(target);
  PyObject *result = PyObject_CallMethodOneArg(target, lgpy_text.write, text);
  Py_DECREF(target);
  Py_XDECREF(result);
  return result != NULL;
}

static PyObject *route(router *self, PyObject *text) {
  PyObject *thread = PyLong_FromUnsignedLong(PyThread_get_thread_ident());
  if (!thread) return NULL;
  printed_lines *capture = (printed_lines *)PyDict_GetItem(self->captures, thread);
  Py_DECREF(thread);
  /* A debugger's prompt is for the user, not for the trace. */
  bool is_captured = capture && PyObject_TypeCheck(capture, &lgpy_lines_type) &&
                     lgpy_tracing_depth() <= capture->tracing_depth;
  bool is_shown = !is_captured || capture->echo;
  if (is_captured && !write_to((PyObject *)capture, text)) return NULL;
  if (is_shown && lgpy_object(self->stream) != Py_None && !write_to(self->stream, text)) {
    return NULL;
  }
  Py_ssize_t length = PyObject_Length(text);
  return length < 0 ? NULL : PyLong_FromSsize_t(length);
}

static PyMethodDef router_methods[] = {{"write", (PyCFunction)route, METH_O, NULL}, {0}};

static PyMemberDef router_members[] = {
    {"captures", T_OBJECT, offsetof(router, captures), READONLY, NULL},
    {"stream", T_OBJECT, offsetof(router, stream), 0, NULL},
    {0},
};

PyTypeObject lgpy_router_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.PrintRouter",
    .tp_basicsize = sizeof(router),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = new_router,
    .tp_dealloc = (destructor)free_router,
    .tp_methods = router_methods,
    .tp_members = router_members,
};
