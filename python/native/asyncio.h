/* The part of an asyncio loop that runs once per callback. loopglass/asyncio/ has the rest. */
#ifndef LGPY_ASYNCIO_H
#define LGPY_ASYNCIO_H

#include "native.h"

#define NS_PER_SECOND 1e9

typedef struct aio_loop {
  PyObject_HEAD
  lgpy_loop *engine; /* the loopglass.Loop underneath, kept until dealloc */
  lg_loop *core;
  PyObject *future_keywords; /* {"loop": this loop} */
  int64_t origin_ns;
  char closed, debug;

  /* These serve the virtual clock. */
  uint64_t readings;     /* of the clock, so far */
  PyObject *last_when;   /* that call_at was given */
  uint64_t last_reading; /* and the reading that it came from */
  double reached;        /* the time of the latest timer to run, which may be between two ns */

  PyObject *tasks; /* while recording: a dict of the unfinished tasks' records, by address */
  int64_t task_count;
} aio_loop;

/* What asyncio_setup() is given, and what it makes. asyncio is imported only when needed. */
typedef struct aio_world {
  PyTypeObject *handle_type, *timer_type; /* our subclasses of asyncio's */
  PyTypeObject *plain_handle_type, *future_type, *task_type;
  PyObject *library_paths; /* a tuple of the prefixes of files that aren't the user's */
  PyObject *hooks;         /* loopglass.asyncio.hooks */
  PyObject *expiry_check;  /* the code in which a timeout asks if it has expired already */
} aio_world;

extern aio_world aio;
extern PyTypeObject aio_loop_type, aio_stream_type;

/* An interned string, made at first use. */
#define AIO_NAME(variable, text) \
  static PyObject *variable;     \
  if (!(variable)) (variable) = PyUnicode_InternFromString(text)

/* ---- asyncio_handle.c ---- */

bool aio_make_handle_types(PyObject *plain_timer);
/* Takes `when`, which is NULL for a handle that is no timer. The context may be NULL or None. */
PyObject *aio_handle_new(aio_loop *loop, PyObject *when, PyObject *const *call, Py_ssize_t count,
                         PyObject *context);
/* Where the handle keeps its job. */
lg_job **aio_job_of(PyObject *handle);
/* Borrowed; NULL if it has been deleted. */
PyObject *aio_callback_of(PyObject *handle);
aio_loop *aio_loop_of(PyObject *handle);
/* The functions of an lg_callback whose data is one of our handles, or one of asyncio's own. */
lg_result aio_run_handle(lg_loop *core, const lg_callback *self, lg_result input);
lg_result aio_run_plain_handle(lg_loop *core, const lg_callback *self, lg_result input);
/* Calls owner.method(exception, subject) for the raised exception, unless it must end the run. */
lg_result aio_catch(lgpy_loop *engine, PyObject *owner, const char *method, PyObject *subject);

/* ---- asyncio_tasks.c; only while recording ---- */

/* The site of a handle that is being queued; 0 with an exception raised. */
uint32_t aio_describe(PyObject *handle);
/* The record of the task that the callback is a step of, or NULL. It is for aio_end_step. */
PyObject *aio_begin_step(aio_loop *loop, PyObject *callback);
void aio_end_step(aio_loop *loop, PyObject *record);

/* ---- asyncio_guard.c ---- */

PyObject *aio_guard(PyObject *module, PyObject *refuse);

/* ---- asyncio_locks.c ---- */

PyObject *aio_follow_locks(PyObject *module, PyObject *given);

#endif
