/* For languages that call the library without its headers. This is a part of loopglass.h: include
 * that. Every function that the language provides takes and returns only numbers and pointers, and
 * the library allocates whatever has a size that may change. docs/c.md has the two fixed layouts.
 */
#ifndef LOOPGLASS_FFI_H
#define LOOPGLASS_FFI_H

/* Such as "0.1.0". */
const char *lg_version(void);

/* A loop's options and binding, given by name. A name or value that is unknown gives -EINVAL. */
typedef struct lg_setup lg_setup;

/* NULL when out of memory. */
lg_setup *lg_setup_new(void);
/* "host" is "node", "node10", "browser" or "firefox", "clock" is "real" or "virtual", "record" is
 * "false" or "true", and "max_events" is a number. */
int lg_setup_set(lg_setup *setup, const char *name, const char *value);
/* "call" is an lg_call and "make" an lg_make. The other names are members of lg_binding: "retain",
 * "release", "describe", "report", "interrupted", "before_wait" and "after_wait". */
int lg_setup_bind(lg_setup *setup, const char *name, void (*function)(void));
void lg_setup_free(lg_setup *setup);
/* As lg_loop_new. It needs "call". "retain" and "release" need each other, and "make". */
int lg_loop_open(lg_loop **loop, const lg_setup *setup);

/* Runs the callback that `data` stands for. Gives its result's kind, and puts the value in *result.
 * For a thenable, `data` is the thenable and the input is the promise that it should resolve. */
typedef lg_result_kind (*lg_call)(lg_loop *loop, void *data, lg_result_kind input_kind, void *input,
                                  void **result);
/* Makes a list or an error. Without one, a list is an lg_values, as in C. */
typedef void *(*lg_make)(lg_loop *loop, lg_made what, const lg_result *items, size_t count);

/* A callback that goes through the loop's lg_call. Any call that takes an lg_callback takes it. */
lg_callback lg_callback_for(void *data);

/* A timer with no owner, or NULL when out of memory. */
lg_timer *lg_timer_new(void);
/* Clears and frees it. Do this before lg_loop_free. If it fails, the timer stays. */
int lg_timer_free(lg_loop *loop, lg_timer *timer);

/* What LG_ALL and LG_ALL_SETTLED give where no binding makes lists: the inputs' outcomes, in order.
 * It lasts until lg_values_free or lg_loop_free, because any number of promises may hold it. */
typedef struct lg_values lg_values;

size_t lg_values_count(const lg_values *values);
/* Gives LG_VALUE or LG_THROW and sets *value, or gives -ERANGE. */
int lg_values_at(const lg_values *values, size_t index, void **value);
void lg_values_free(lg_values *values);

#endif
