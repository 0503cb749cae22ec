/* A site is a callback's name together with the line that queued it. While a loop records, this
 * numbers each distinct site, so that an event needs to store only the number. */
#include "asyncio.h"

enum { FIRST_CAPACITY = 32 };

/* A slot of the hash table. The table's list owns the objects. */
typedef struct lgpy_site {
  PyObject *name, *rejection_name, *code;
  int instruction;
  uint32_t number; /* its index in the list plus one; 0 in an empty slot */
} lgpy_site;

/* A lambda gives its code, from which trace/sites.py can tell it from the others on its line. */
static PyObject *function_name(const PyFunctionObject *function) {
  PyObject *name = function->func_name;
  bool is_lambda = PyUnicode_GET_LENGTH(name) && PyUnicode_READ_CHAR(name, 0) == '<' &&
                   name == ((PyCodeObject *)function->func_code)->co_name;
  return Py_NewRef(is_lambda ? function->func_code : name);
}

static PyObject *name_of(PyObject *function) {
  if (!function) return Py_NewRef(Py_None);
  if (PyMethod_Check(function)) function = PyMethod_GET_FUNCTION(function);
  if (PyFunction_Check(function)) return function_name((PyFunctionObject *)function);
  if (PyCoro_CheckExact(function)) return PyObject_GetAttr(function, lgpy_text.name);
  if (PyCFunction_Check(function)) {
    return PyUnicode_InternFromString(((PyCFunctionObject *)function)->m_ml->ml_name);
  }
  if (Py_IS_TYPE(function, &lgpy_resolver_type)) return lgpy_resolver_name(function);
  return lgpy_hook("name_of", "(O)", function);
}

static bool find_names(const lg_callback *callback, lgpy_site *site) {
  bool has_two = callback->fn == lgpy_run_handler && !callback->label;
  if (callback->fn == lgpy_run_job) {
    site->name = lgpy_job_name(callback);
  } else {
    site->name = callback->label ? Py_NewRef((PyObject *)callback->label) : name_of(callback->data);
  }
  if (site->name) site->rejection_name = name_of(has_two ? callback->args : NULL);
  return site->rejection_name != NULL;
}

static PyObject *names_of(const lg_callback *callback) {
  lgpy_site site = {0};
  find_names(callback, &site); /* If it fails, so does the next call, which releases the rest. */
  return Py_BuildValue("NN", site.name, site.rejection_name);
}

void *lgpy_names(lg_loop *core, const lg_entries *entries) {
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < entries->count; i++) {
    const lg_entry *entry = &entries->items[i];
    PyObject *names = entry->id == LG_NO_ID ? names_of(&entry->callback) : Py_NewRef(Py_None);
    if (!names || PyList_Append(list, names)) Py_CLEAR(list);
    Py_XDECREF(names);
  }
  if (!list) lgpy_interrupt(lgpy_loop_of(core));
  return list;
}

/* Stores the frame's line in the site, if it is the user's. False means: try the caller. */
static bool take_place(PyFrameObject *frame, lgpy_site *site) {
  PyCodeObject *code = PyFrame_GetCode(frame);
  if (!PyUnicode_Tailmatch(code->co_filename, lgpy_text.package_path, 0, PY_SSIZE_T_MAX, -1)) {
    Py_XSETREF(site->code, (PyObject *)code);
    site->instruction = PyFrame_GetLasti(frame);
    return true;
  }
  /* Stop at the loop's own frame. Its callers started the loop, and did not queue this job. */
  bool is_loop = code->co_name == lgpy_text.drive;
  Py_DECREF(code);
  return is_loop;
}

static void find_caller(lgpy_site *site) {
  PyFrameObject *frame = PyEval_GetFrame();
  Py_XINCREF(frame);
  while (frame && !take_place(frame, site)) Py_SETREF(frame, PyFrame_GetBack(frame));
  Py_XDECREF(frame);
}

/* Stores in the site the innermost `await` at which a coroutine is suspended. */
static void find_await(PyObject *outermost, lgpy_site *site) {
  PyObject *coroutine = Py_NewRef(outermost);
  while (coroutine && PyCoro_CheckExact(coroutine)) {
    PyObject *frame = PyObject_GetAttr(coroutine, lgpy_text.cr_frame);
    if (frame && PyFrame_Check(frame)) take_place((PyFrameObject *)frame, site);
    Py_SETREF(coroutine, frame ? PyObject_GetAttr(coroutine, lgpy_text.cr_await) : NULL);
    Py_XDECREF(frame);
  }
  Py_XDECREF(coroutine);
}

static lgpy_site *slot_for(const lgpy_site_table *sites, const lgpy_site *site) {
  uint64_t hash = (uintptr_t)site->name + (uintptr_t)site->code + (uint64_t)site->instruction;
  for (hash = (hash * UINT64_C(0x9e3779b97f4a7c15)) >> 32;; hash++) {
    lgpy_site *slot = &sites->slots[hash & (sites->capacity - 1)];
    if (!slot->number ||
        (slot->name == site->name && slot->code == site->code &&
         slot->instruction == site->instruction && slot->rejection_name == site->rejection_name)) {
      return slot;
    }
  }
}

static bool make_room(lgpy_site_table *sites) {
  if (2 * (size_t)PyList_GET_SIZE(sites->list) < sites->capacity) return true;
  lgpy_site_table larger = {.capacity = sites->capacity ? 2 * sites->capacity : FIRST_CAPACITY,
                            .list = sites->list};
  larger.slots = PyMem_Calloc(larger.capacity, sizeof *larger.slots);
  if (!larger.slots) return PyErr_NoMemory();
  for (size_t i = 0; i < sites->capacity; i++) {
    if (sites->slots[i].number) *slot_for(&larger, &sites->slots[i]) = sites->slots[i];
  }
  PyMem_Free(sites->slots);
  *sites = larger;
  return true;
}

static uint32_t number_of(lgpy_site_table *sites, lgpy_site site) {
  if (sites->capacity && (site.number = slot_for(sites, &site)->number)) return site.number;
  PyObject *row = Py_BuildValue("OOOi", site.name, site.rejection_name, lgpy_object(site.code),
                                site.instruction);
  if (row && make_room(sites) && !PyList_Append(sites->list, row)) {
    site.number = (uint32_t)PyList_GET_SIZE(sites->list);
    *slot_for(sites, &site) = site;
  }
  Py_XDECREF(row);
  return site.number;
}

uint32_t lgpy_site_number(lgpy_loop *loop, PyObject *name, PyObject *second_name, PyObject *code,
                          int instruction) {
  return number_of(&loop->sites, (lgpy_site){name, second_name, code, instruction, 0});
}

uint32_t lgpy_describe(lg_loop *core, const lg_callback *callback) {
  if (callback->fn == aio_run_handle || callback->fn == aio_run_plain_handle) {
    uint32_t number = aio_describe(callback->data);
    if (PyErr_Occurred()) lgpy_interrupt(lgpy_loop_of(core));
    return number;
  }
  if (callback->fn == lgpy_run_job) return lgpy_job_site(callback);
  lgpy_loop *loop = lgpy_loop_of(core);
  lgpy_site site = {0};
  if (find_names(callback, &site) && !PyTuple_CheckExact(site.name)) {
    if (loop->locate) {
      Py_SETREF(site.name, PyObject_CallOneArg(loop->locate, site.name));
    } else if (callback->data && PyCoro_CheckExact((PyObject *)callback->data)) {
      find_await(callback->data, &site);
    } else {
      find_caller(&site);
    }
  }
  uint32_t number = PyErr_Occurred() ? 0 : number_of(&loop->sites, site);
  if (!number) lgpy_interrupt(loop);
  Py_XDECREF(site.name);
  Py_XDECREF(site.rejection_name);
  Py_XDECREF(site.code);
  return number;
}
