/* Captures what a recorded loop prints. Other threads' prints pass through. */
#include "native.h"

#include <structmember.h>

/* Stands in for sys.stdout while any thread is capturing. */
typedef struct router {
  PyObject_HEAD
  PyObject *captures; /* a dict: each capturing thread's printed_lines, by its id */
  PyObject *stream, *attributes, *weak_references;
} router;

/* The base of one loop's Output, in loopglass/loop/output.py. */
typedef struct printed_lines {
  PyObject_HEAD
  lg_loop *core; /* NULL if the lines are recorded nowhere */
  PyObject *lines, *unfinished;
  router *router;  /* while it is entered */
  PyObject *outer; /* what was capturing this thread before that, or NULL */
  double first_print_ms, print_ms;
  int tracing_depth;
  char echo;
} printed_lines;

/* ---- One loop's lines ---- */

static PyObject *new_lines(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  printed_lines *self = (printed_lines *)type->tp_alloc(type, 0);
  if (self && !((self->lines = PyList_New(0)) && (self->unfinished = PyList_New(0)))) {
    Py_CLEAR(self);
  }
  return (PyObject *)self;
}

static void free_lines(printed_lines *self) {
  if (self->core) lgpy_loop_of(self->core)->printing_core = NULL;
  Py_XDECREF(self->lines);
  Py_XDECREF(self->unfinished);
  Py_XDECREF((PyObject *)self->router);
  Py_XDECREF(self->outer);
  Py_TYPE(self)->tp_free(self);
}

void lgpy_record_prints(uintptr_t lines, lg_loop *core) {
  printed_lines *self = (printed_lines *)lines;
  lgpy_loop *loop = lgpy_loop_of(core);
  if (self->core) lgpy_loop_of(self->core)->printing_core = NULL;
  if (loop->printing_core) *loop->printing_core = NULL;
  loop->printing_core = &self->core;
  self->core = core;
}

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

/* ---- The router ---- */

static PyObject *this_thread(void) { return PyLong_FromUnsignedLong(PyThread_get_thread_ident()); }

static bool write_to(PyObject *target, PyObject *text) {
  Py_INCREF(target);
  PyObject *result = PyObject_CallMethodOneArg(target, lgpy_text.write, text);
  Py_DECREF(target);
  Py_XDECREF(result);
  return result != NULL;
}

static PyObject *route(router *self, PyObject *text) {
  PyObject *thread = this_thread();
  if (!thread) return NULL;
  printed_lines *capture = (printed_lines *)PyDict_GetItem(self->captures, thread);
  Py_DECREF(thread);
  /* A debugger's prompt is for the user, not for the trace. */
  bool is_captured = capture && lgpy_tracing_depth() <= capture->tracing_depth;
  bool is_shown = !is_captured || capture->echo;
  if (is_captured && !write_to((PyObject *)capture, text)) return NULL;
  if (is_shown && self->stream != Py_None && !write_to(self->stream, text)) return NULL;
  Py_ssize_t length = PyObject_Length(text);
  return length < 0 ? NULL : PyLong_FromSsize_t(length);
}

static PyObject *route_each(PyObject *self, PyObject *texts) {
  PyObject *iterator = PyObject_GetIter(texts);
  for (PyObject *text; iterator && !PyErr_Occurred() && (text = PyIter_Next(iterator));) {
    write_to(self, text);
    Py_DECREF(text);
  }
  Py_XDECREF(iterator);
  return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

/* What it lacks is its stream's. */
static PyObject *get_attribute(router *self, PyObject *name) {
  PyObject *own = PyObject_GenericGetAttr((PyObject *)self, name);
  if (own || !PyErr_ExceptionMatches(PyExc_AttributeError)) return own;
  PyErr_Clear();
  if (Py_EnterRecursiveCall(" in a sys.stdout that wraps itself")) return NULL;
  PyObject *stream = Py_NewRef(self->stream);
  PyObject *theirs = PyObject_GetAttr(stream, name);
  Py_DECREF(stream);
  Py_LeaveRecursiveCall();
  return theirs;
}

static void free_router(router *self) {
  if (self->weak_references) PyObject_ClearWeakRefs((PyObject *)self);
  Py_XDECREF(self->captures);
  Py_XDECREF(self->stream);
  Py_XDECREF(self->attributes);
  Py_TYPE(self)->tp_free(self);
}

static PyMethodDef router_methods[] = {
    {"write", (PyCFunction)route, METH_O, NULL},
    {"writelines", route_each, METH_O, NULL},
    {0},
};

PyTypeObject lgpy_router_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "loopglass.PrintRouter",
    .tp_basicsize = sizeof(router),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)free_router,
    .tp_getattro = (getattrofunc)get_attribute,
    .tp_dictoffset = offsetof(router, attributes),
    .tp_weaklistoffset = offsetof(router, weak_references),
    .tp_methods = router_methods,
};

/* ---- Entering and leaving ----
 * Other threads do the same, so whatever can run Python code comes before or after the change. */

/* Never freed: before Python 3.12, print() in another thread uses sys.stdout with no reference. */
static PyObject *idle_routers;

static bool have_idle_router(void) {
  if (!idle_routers && !(idle_routers = PyList_New(0))) return false;
  if (PyList_GET_SIZE(idle_routers)) return true;
  router *made = (router *)lgpy_router_type.tp_alloc(&lgpy_router_type, 0);
  if (made) made->stream = Py_NewRef(Py_None);
  bool is_made =
      made && (made->captures = PyDict_New()) && !PyList_Append(idle_routers, (PyObject *)made);
  Py_XDECREF((PyObject *)made);
  return is_made;
}

static PyObject *enter(printed_lines *self, PyObject *unused) {
  if (self->router) Py_RETURN_NONE;
  PyObject *thread = have_idle_router() ? this_thread() : NULL;
  if (!thread) return NULL;
  PyObject *stream = lgpy_object(PySys_GetObject("stdout"));
  PyObject *earlier_stream = NULL;
  int status = 0;
  if (Py_IS_TYPE(stream, &lgpy_router_type)) {
    self->router = (router *)Py_NewRef(stream);
  } else {
    Py_ssize_t last = PyList_GET_SIZE(idle_routers) - 1;
    self->router = (router *)Py_NewRef(PyList_GET_ITEM(idle_routers, last));
    earlier_stream = self->router->stream;
    self->router->stream = Py_NewRef(stream);
    status = PyList_SetSlice(idle_routers, last, last + 1, NULL) ||
             PySys_SetObject("stdout", (PyObject *)self->router);
  }
  self->tracing_depth = lgpy_tracing_depth();
  self->outer = Py_XNewRef(PyDict_GetItem(self->router->captures, thread));
  status = status || PyDict_SetItem(self->router->captures, thread, (PyObject *)self);
  Py_DECREF(thread);
  Py_XDECREF(earlier_stream);
  return status ? NULL : Py_NewRef(Py_None);
}

/* After Ctrl-C it may be called twice, or with no enter(). */
static PyObject *leave(printed_lines *self, PyObject *unused) {
  router *used = self->router;
  if (!used) Py_RETURN_NONE;
  PyObject *thread = this_thread();
  if (!thread) return NULL;
  PyObject *outer = self->outer;
  self->router = NULL;
  self->outer = NULL;
  int status = 0;
  if (PyDict_GetItem(used->captures, thread) == (PyObject *)self) {
    status = outer ? PyDict_SetItem(used->captures, thread, outer)
                   : PyDict_DelItem(used->captures, thread);
  }
  if (!status && !PyDict_GET_SIZE(used->captures) &&
      PySys_GetObject("stdout") == (PyObject *)used) {
    status =
        PySys_SetObject("stdout", used->stream) || PyList_Append(idle_routers, (PyObject *)used);
  }
  Py_DECREF(thread);
  Py_XDECREF(outer);
  Py_DECREF((PyObject *)used);
  return status ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef lines_methods[] = {
    {"__enter__", (PyCFunction)enter, METH_NOARGS, NULL},
    {"__exit__", (PyCFunction)leave, METH_VARARGS, NULL},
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
