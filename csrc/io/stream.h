/* A stream is a socket, a listener, a pipe or an open file, on any back end.
 *
 * A call or a completion only changes the stream's members and then calls lg_stream_update, which
 * works out the next event to report. What to ask of the back end is worked out later, by
 * lg_streams_submit, just before the loop polls. */
#ifndef LG_STREAM_H
#define LG_STREAM_H

#include "io/state.h"

enum { LG_STREAM_EVENT_COUNT = LG_IO_CLOSE + 1 };

/* A chunk is what one read or accept gave, until the callback is told of it. */
typedef struct lg_chunk {
  lg_link link;
  size_t size;
  int accept_result; /* on a listener: a descriptor, or a negated errno */
  uint32_t capacity;
  char bytes[];
} lg_chunk;

typedef enum lg_stream_job_state {
  LG_STREAM_IDLE,
  LG_STREAM_WAITING,
  LG_STREAM_QUEUED,
  LG_STREAM_RUNNING,
} lg_stream_job_state;

struct lg_stream {
  lg_link link;
  lg_link changed; /* in lg_io.changed or lg_io.stalled, or in none */
  lg_loop *loop;
  int fd;
  int error; /* the first one, which will close the stream */
  uint8_t medium;
  uint8_t job_kind;  /* the lg_io_kind that `job` stands for */
  uint8_t job_state; /* its lg_stream_job_state */
  bool opening, listening, paused, destroyed, unref;
  bool owes_open, owes_drain; /* that event is still to be reported */
  bool input_ended, end_reported, close_reported;
  bool ending, output_ended; /* the user has ended the output; the system has been told so */
  bool holding;              /* it is counted in loop->holds */
  bool stall_reported;       /* a listener has told its callback why it can't accept */
  bool lost_input; /* a chunk was dropped, so nothing after it may be reported, not even the end */
  bool is_bulk;    /* its callback took a large chunk with lg_chunk_take, so more are expected */
  bool hidden;     /* its callbacks are not recorded as steps */

  lg_link inbox; /* of chunks */
  size_t inbox_bytes;
  lg_chunk *filling; /* the chunk that a file is being read into */
  int offered_fd;    /* the connection that lg_stream_accept would take now, or -1 */

  /* Only one write is in flight, because two would interleave. The rest gathers in `queued`. */
  lg_bytes sending, queued;
  size_t sent_bytes; /* of `sending` */

  lg_op input, output;
  lg_io_job job, close_job; /* the second for LG_IO_CLOSE, the first for all the rest */
  lg_callback callbacks[LG_STREAM_EVENT_COUNT];
  uint32_t sites[LG_STREAM_EVENT_COUNT];
  struct lg_file_opener *opener;    /* the path of a file */
  struct lg_candidates *candidates; /* the addresses to connect to, once they are known */
  lg_stream **lookup_stream;        /* where a name lookup keeps it; destroying clears that */
};

/* stream.c */
/* Takes the callback, even on failure. The caller sets the stream up and then updates it. */
int lg_stream_new(lg_loop *loop, const lg_callback *callback, lg_stream **stream);
void lg_stream_update(lg_stream *stream);
/* Keeps a stream that the library uses itself out of the recording. Call it before any event. */
void lg_stream_hide(lg_stream *stream);
void lg_stream_fail(lg_stream *stream, int error);
/* Reads or writes by a plain call, and returns how many bytes. An error fails the stream. */
size_t lg_stream_attempt(lg_stream *stream, lg_op *op);
/* Ends the opening of a stream, with 0 or an error. */
void lg_stream_opened(lg_stream *stream, int status);
/* Sends what can be sent at once, and cancels the rest. */
void lg_stream_stop(lg_stream *stream);
void lg_stream_free(lg_stream *stream);
int lg_stream_visit(const lg_stream *stream, lg_visitor visit, void *state);
void lg_streams_submit(lg_loop *loop);

/* stream_input.c */
void lg_chunk_free(lg_io *io, lg_chunk *chunk);
void lg_stream_submit_input(lg_stream *stream);

/* listener.c */
/* Starts accepting, unless descriptors are short. */
int lg_listener_submit(lg_stream *listener);
/* Lets the stalled listeners try again, if it is time. */
void lg_listeners_retry(lg_loop *loop);
/* Closes the connections that it never reported. */
void lg_listener_free(lg_stream *listener);

/* tcp.c */
int lg_address_set(lg_address *address, const char *host, uint16_t port);

/* stream_output.c */
/* With `batches`, the back end does the writing. Without, a plain call is tried first. */
void lg_stream_submit_output(lg_stream *stream, bool batches);
void lg_stream_send_now(lg_stream *stream);
/* Whether lg_streams_submit will start something that completes by itself. */
bool lg_streams_will_send(const lg_loop *loop);

static inline bool lg_stream_has_output(const lg_stream *stream) {
  return stream->sending.size || stream->queued.size;
}

#endif
