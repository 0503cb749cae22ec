/* The parts of I/O that run once for each file, chunk or job. */
#ifndef LGPY_IO_H
#define LGPY_IO_H

#include "native.h"

extern PyTypeObject lgpy_stream_type;

/* resolve_promise(promise, value, rejects=False) settles a promise that read() made without its
 * resolvers. */
PyObject *lgpy_resolve_promise(PyObject *module, PyObject *const *args, Py_ssize_t count);
/* Adds the type and the functions to the module. */
bool lgpy_install_io(PyObject *module);

#endif
