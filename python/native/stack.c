/* How much of this thread's C stack is free. The JavaScript engine counts its stack limit afresh
 * each time it is entered, so recursion that passes through Python would otherwise overflow the
 * stack. */
#include "native.h"

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#elif defined(__EMSCRIPTEN__)
#include <emscripten/stack.h>
#else
#include <pthread.h>
#endif

#ifdef __EMSCRIPTEN__
/* Calls use the browser's own stack too, which can't be measured, and whose overflow ends Pyodide.
 * In Chromium and Firefox it lasts for about 500 KiB of this one, where frames are smaller. */
static const size_t MAX_BYTES = (size_t)464 << 10;
static const Py_ssize_t RESERVE_DIVISOR = 4;
#else
/* Of a larger or unlimited stack, only this much is used. */
static const size_t MAX_BYTES = (size_t)8 << 20;
static const Py_ssize_t RESERVE_DIVISOR = 1;
#endif

static uintptr_t find_floor(uintptr_t here) {
#if defined(__APPLE__)
  uintptr_t top = (uintptr_t)pthread_get_stackaddr_np(pthread_self());
  size_t size = pthread_get_stacksize_np(pthread_self());
#elif defined(_WIN32)
  ULONG_PTR bottom = 0;
  ULONG_PTR top = 0;
  GetCurrentThreadStackLimits(&bottom, &top);
  size_t size = top - bottom;
#elif defined(__EMSCRIPTEN__)
  uintptr_t top = emscripten_stack_get_base();
  size_t size = top - emscripten_stack_get_end();
#elif defined(__linux__)
  pthread_attr_t attributes;
  void *bottom = NULL;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes)) return here - (MAX_BYTES / 8);
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  uintptr_t top = (uintptr_t)bottom + size;
#else
  uintptr_t top = here;
  size_t size = MAX_BYTES / 8;
#endif
  return top - Py_MIN(size, MAX_BYTES);
}

PyObject *lgpy_stack_room(PyObject *module, PyObject *reserve) {
  static _Thread_local uintptr_t floor_address;
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  if (!floor_address) floor_address = find_floor(here);
  Py_ssize_t reserve_bytes = PyLong_AsSsize_t(reserve);
  if (reserve_bytes < 0 && PyErr_Occurred()) return NULL;
  Py_ssize_t room = (Py_ssize_t)(here - floor_address) - (reserve_bytes / RESERVE_DIVISOR);
  return PyLong_FromSsize_t(Py_MAX(room, 1)); /* to the engine, 0 means no limit */
}
