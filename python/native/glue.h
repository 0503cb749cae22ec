/* What the CPython part offers through CFFI. An object is passed as its id(). */
#ifndef LGPY_GLUE_H
#define LGPY_GLUE_H

#include "loopglass.h"
#include "watch.h"

/* Adds the types to loopglass._native. */
int lgpy_install(void);
/* Adds those of asyncio, which loopglass.asyncio asks for when it is imported. */
bool lgpy_install_asyncio(void);
int lgpy_open(uintptr_t loop, lg_options *options, lg_loop **core);
/* lg_loop_run, without the time that CFFI takes to fill in a struct. */
int lgpy_run(lg_loop *core, int64_t deadline_ns, uint64_t max_steps, bool until_deadline);
/* Calls function(*args), followed by the job's input if it has one. Its fn is NULL on failure. */
lg_callback lgpy_callback(uintptr_t loop, uintptr_t function, uintptr_t args, uintptr_t label);
/* A new list, or NULL. It has (name, rejection handler's name) for each entry, or None for one
 * that the recording knows. */
void *lgpy_names(lg_loop *core, const lg_entries *entries);
/* For a StreamHandle: a callback for its events, and where it keeps its stream. */
lg_callback lgpy_stream_callback(uintptr_t handle, uintptr_t label);
lg_stream **lgpy_stream_slot(uintptr_t handle);
/* For an AsyncioStream: a callback for its events, and where it keeps its stream. */
lg_callback lgpy_asyncio_stream_callback(uintptr_t stream, uintptr_t label);
lg_stream **lgpy_asyncio_stream_slot(uintptr_t stream);
/* For PrintedLines: the loop in whose recording it marks them. */
void lgpy_record_prints(uintptr_t lines, lg_loop *core);
void *lgpy_retain(uintptr_t object);
/* Whether it is a small value made only of numbers, strings and the built-in containers. */
bool lgpy_is_plain_data(uintptr_t value);
/* Sends bytes as a message, if the caller may use the loop and the peer is not NULL. */
int lgpy_post(lg_loop *core, lg_peer *peer, uintptr_t bytes);
/* An lg_wrap: makes the bytes object that will hold an incoming message. */
void *lgpy_bytes(size_t size, char **room);
/* Makes the loop's run() or block() raise the exception, which no listener hears. */
void lgpy_abort(uintptr_t loop, uintptr_t exception);
/* Calls a function that may switch stacks. If it raises, this aborts the loop and gives false. */
bool lgpy_call_apart(uintptr_t loop, uintptr_t function);
typedef struct lgpy_promise_marks {
  uint32_t left, last_number;
  bool of_core; /* the core's promises are marked, as they are not under JavaScript */
} lgpy_promise_marks;
lgpy_promise_marks *lgpy_promise_marks_of(lg_loop *core);
/* lg_record_promise, while marks are left. Gives the number, new for LG_MARK_PROMISE; or else 0. */
uint32_t lgpy_mark_promise(lg_loop *core, lg_mark code, uint32_t number, uint32_t site,
                           lg_role role, uint32_t follower);
/* lg_promise_is_reported. It may be asked while the promise's weak references are cleared. */
bool lgpy_is_reported(uintptr_t promise);
/* An lg_switch. */
bool lgpy_switch(lg_loop *caller, lg_loop *worker);

#endif
