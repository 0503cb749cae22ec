/* What both kinds of stream do with the bytes of an event. */
#ifndef LGPY_CHUNK_H
#define LGPY_CHUNK_H

#include "native.h"

/* Empty if the event has no bytes. */
static inline PyObject *lgpy_chunk_of(const lg_io_event *event) {
  Py_ssize_t room = (Py_ssize_t)lg_chunk_room(event);
  PyObject *chunk = PyBytes_FromStringAndSize(NULL, room);
  if (!chunk || !room) return chunk;
  Py_ssize_t size = (Py_ssize_t)lg_chunk_take(event, PyBytes_AS_STRING(chunk));
  if (size < room) _PyBytes_Resize(&chunk, size);
  return chunk;
}

#endif
