/* The stream of events. It has no holes: once full, it stops for good. */
#ifndef LG_RECORDER_H
#define LG_RECORDER_H

#include "loopglass.h"

typedef struct lg_recorder {
  bool on;
  lg_event *events;
  uint32_t count, max_events;
  size_t capacity;
  uint32_t running; /* the BEGIN of the running step, or LG_NO_ID */
  int64_t began_ns; /* when it began, by the system's clock */
  uint64_t steps;   /* recorded */
  bool full;
  const char **labels; /* the sites of a C program */
  size_t label_count, label_capacity;
  lg_promise_watcher promise_watcher;
} lg_recorder;

/* Stamps the event with the time and returns its index. Does nothing while recording is off. */
uint32_t lg_record(lg_loop *loop, lg_event event);
/* These are for when it is on. */
void lg_record_scheduled(lg_loop *loop, lg_job *job, int64_t due_ns);
void lg_record_begin(lg_loop *loop, const lg_job *job);
void lg_record_end(lg_loop *loop, lg_result_kind outcome);
/* lg_binding.describe for C programs. */
uint32_t lg_record_label(lg_loop *loop, const lg_callback *callback);
void lg_recorder_destroy(lg_recorder *recorder);

#endif
