/* What both kinds of stream do with the bytes of an event. */
#ifndef LGPY_CHUNK_H
#define LGPY_CHUNK_H

#include "native.h"

static inline PyObject *lgpy_chunk_of(const lg_io_event *event) {
  if (!event->size) return PyBytes_FromStringAndSize(NULL, 0);
  Py_ssize_t room = (Py_ssize_t)lg_chunk_room(event);
  PyObject *chunk = PyBytes_FromStringAndSize(NULL, room);
  Py_ssize_t size = chunk ? (Py_ssize_t)lg_chunk_take(event, PyBytes_AS_STRING(chunk)) : room;
  if (size < room) _PyBytes_Resize(&chunk, size);
  return chunk;
}

#endif
