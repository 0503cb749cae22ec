/* Writes out the player's tables, which have millions of numbers for a long run. */
#include "native.h"

enum { MOST_CHARACTERS = 22, NS_PER_US = 1000 }; /* a sign, 20 digits and a comma */

/* Text becomes its entry in `numbers`. -1 may come with an exception. */
static long long number_in(PyObject *row, PyObject *name, PyObject *numbers) {
  PyObject *value = PyObject_GetAttr(row, name);
  if (value && PyUnicode_Check(value)) Py_SETREF(value, PyObject_GetItem(numbers, value));
  long long number = value ? PyLong_AsLongLong(value) : -1;
  Py_XDECREF(value);
  return number;
}

/* Gives the end of what it wrote. It takes a tenth of snprintf's time. */
static char *write_difference(char *text, long long from, long long to) {
  uint64_t size = to < from ? (uint64_t)from - (uint64_t)to : (uint64_t)to - (uint64_t)from;
  if (to < from) *text++ = '-';
  char *end = text + 1;
  for (uint64_t rest = size / 10; rest; rest /= 10) end++;
  for (char *digit = end; digit > text; size /= 10) *--digit = (char)('0' + size % 10);
  return end;
}

PyObject *lgpy_column(PyObject *module, PyObject *args) {
  PyObject *rows = NULL, *name = NULL, *numbers = NULL;
  int is_time = 0;
  if (!PyArg_ParseTuple(args, "O!UOp", &PyTuple_Type, &rows, &name, &numbers, &is_time)) {
    return NULL;
  }
  char *text = PyMem_Malloc((size_t)PyTuple_GET_SIZE(rows) * MOST_CHARACTERS), *end = text;
  if (!text) return PyErr_NoMemory();
  long long previous = 0;
  for (Py_ssize_t row = 0; row < PyTuple_GET_SIZE(rows); row++) {
    long long number = number_in(PyTuple_GET_ITEM(rows, row), name, numbers);
    if (number == -1 && PyErr_Occurred()) break;
    if (is_time) number = number < 0 || number == LG_NEVER ? -1 : number / NS_PER_US;
    if (row) *end++ = ',';
    end = write_difference(end, previous, number);
    previous = number;
  }
  PyObject *column = PyErr_Occurred() ? NULL : PyUnicode_DecodeASCII(text, end - text, NULL);
  PyMem_Free(text);
  return column;
}
