/* A socket, a listener, a pipe or an open file, on any back end.
 *
 * Calls and completions only change a stream's members and then call lg_stream_update, which
 * works out its next event. What to ask of the back end is worked out just before it is polled. */
#ifndef LG_STREAM_H
#define LG_STREAM_H

#include "io/state.h"

enum { LG_STREAM_EVENT_COUNT = LG_IO_CLOSE + 1 };

/* Received, and not yet handed to the callback. */
typedef struct lg_chunk {
  lg_link link;
  size_t size;
  int accepted; /* on a listener: a descriptor, or the error that came instead */
  bool is_large;
  char bytes[];
} lg_chunk;

typedef struct lg_bytes {
  char *start;
  size_t size, capacity;
} lg_bytes;

typedef enum lg_stream_job_state {
  LG_STREAM_IDLE,
  LG_STREAM_WAITING,
  LG_STREAM_QUEUED,
  LG_STREAM_RUNNING,
  LG_STREAM_OVER,
} lg_stream_job_state;

struct lg_stream {
  lg_link link;
  lg_link changed; /* in lg_io.changed or lg_io.stalled, or in none */
  lg_loop *loop;
  int fd, error;
  uint8_t medium;
  uint8_t job_kind, job_state, close_state;
  bool opening, owes_open, listening, shared, starved;
  bool paused, input_ended, end_reported;
  bool ending, output_ended, owes_drain;
  bool destroyed, unref, holding;
  bool lost_input; /* so nothing after it may be handed over, not even the end */
  bool hidden;     /* its callbacks are no steps */

  lg_link inbox;
  size_t inbox_bytes;
  lg_chunk *filling; /* by a read from a file */
  int offered_fd;    /* for lg_stream_accept */

  /* Only one write is in flight, because two would interleave. The rest gathers in `queued`. */
  lg_bytes sending, queued;
  size_t sent_bytes;

  lg_op input, output;
  lg_io_job job, close_job;
  lg_callback callbacks[LG_STREAM_EVENT_COUNT];
  uint32_t sites[LG_STREAM_EVENT_COUNT];
  void *opener;                /* what opening needs; freed with the stream */
  struct lg_stream **backlink; /* of a name lookup; cleared with the stream */
};

/* stream.c */
/* Takes the callback, even on failure. The caller sets the stream up, then updates it. */
int lg_stream_new(lg_loop *loop, const lg_callback *callback, lg_stream **stream);
void lg_stream_update(lg_stream *stream);
/* For a stream that only serves something else, before its first event. */
void lg_stream_hide(lg_stream *stream);
void lg_stream_fail(lg_stream *stream, int error);
/* Ends the opening of a stream, with 0 or an error. */
void lg_stream_opened(lg_stream *stream, int status);
/* Sends what can be sent at once, and cancels the rest. */
void lg_stream_stop(lg_stream *stream);
void lg_stream_free(lg_stream *stream);
int lg_stream_visit(const lg_stream *stream, lg_visitor visit, void *state);
void lg_streams_submit(lg_loop *loop);

/* stream_input.c */
void lg_chunk_free(lg_io *io, lg_chunk *chunk);
void lg_spare_chunks_free(lg_io *io);
void lg_stream_submit_input(lg_stream *stream);
/* Revives stalled listeners if it is time. Returns how long the loop may sleep. */
int64_t lg_listeners_retry(lg_loop *loop, int64_t until_ns);

/* stream_output.c */
void lg_stream_submit_output(lg_stream *stream, bool batches);
void lg_stream_send_now(lg_stream *stream);
/* Whether lg_streams_submit will start something that completes by itself. */
bool lg_streams_will_send(const lg_loop *loop);

static inline bool lg_stream_has_output(const lg_stream *stream) {
  return stream->sending.size || stream->queued.size;
}

#endif
