/* Reading and accepting, no further ahead of the callback than a little. */
#include <string.h>

#include "io/stream.h"

/* A read that repeats by itself is stopped here, even if the stream is not paused. */
#define MAX_INBOX_BYTES ((size_t)16 * LG_HIGH_WATER_BYTES)
#define RETRY_NS (20 * LG_NS_PER_MS)

/* malloc gives large chunks back to the system after each turn, and faulting them in again costs
 * twice what the rest of an echo does. So they are all of one size, and some are kept. */
enum { LARGE_BYTES = LG_CHUNK_BYTES / 8, MAX_SPARE_CHUNKS = 128 };

static lg_chunk *new_chunk(lg_io *io, size_t size) {
  bool is_large = size >= LARGE_BYTES;
  lg_chunk *chunk = is_large ? io->spare_chunks : NULL;
  if (chunk) {
    io->spare_chunks = (lg_chunk *)chunk->link.next;
    io->spare_count--;
  } else {
    chunk = malloc(sizeof *chunk + (is_large ? LG_CHUNK_BYTES : size));
  }
  if (chunk) *chunk = (lg_chunk){.size = size, .is_large = is_large};
  return chunk;
}

void lg_chunk_free(lg_io *io, lg_chunk *chunk) {
  if (!chunk->is_large || io->spare_count == MAX_SPARE_CHUNKS) {
    free(chunk);
    return;
  }
  chunk->link.next = (lg_link *)io->spare_chunks;
  io->spare_chunks = chunk;
  io->spare_count++;
}

void lg_spare_chunks_free(lg_io *io) {
  for (lg_chunk *chunk; (chunk = io->spare_chunks); free(chunk)) {
    io->spare_chunks = (lg_chunk *)chunk->link.next;
  }
}

static void receive(lg_stream *stream, const char *bytes, size_t size) {
  lg_chunk *chunk = stream->filling;
  stream->filling = NULL;
  if (!chunk && (chunk = new_chunk(stream->loop->io, size))) memcpy(chunk->bytes, bytes, size);
  if (!chunk) {
    stream->lost_input = true;
    lg_stream_fail(stream, -ENOMEM);
    return;
  }
  chunk->size = size;
  lg_list_push(&stream->inbox, &chunk->link);
  stream->inbox_bytes += size;
}

static void read_done(lg_loop *loop, lg_op *op) {
  (void)loop;
  lg_stream *stream = LG_CONTAINER(op, lg_stream, input);
  if (op->result > 0) {
    if (!stream->destroyed && !stream->lost_input) receive(stream, op->bytes, (size_t)op->result);
  } else if (op->result == 0) {
    stream->input_ended = !stream->lost_input;
  } else if (op->result != -ECANCELED && !stream->destroyed) {
    lg_stream_fail(stream, op->result);
  }
  lg_stream_update(stream);
}

static void offer(lg_stream *listener, int accepted) {
  lg_chunk *chunk = listener->destroyed ? NULL : new_chunk(listener->loop->io, 0);
  if (chunk) {
    chunk->accepted = accepted;
    lg_list_push(&listener->inbox, &chunk->link);
    return;
  }
  if (accepted >= 0) lg_io_close_fd(listener->loop, accepted);
  if (!listener->destroyed) lg_stream_fail(listener, -ENOMEM);
}

/* Without descriptors an accept fails at once, even with nobody waiting, so retrying must wait.
 * The clients stay in the kernel's backlog meanwhile. */
static void accept_done(lg_loop *loop, lg_op *op) {
  lg_stream *listener = LG_CONTAINER(op, lg_stream, input);
  int result = op->result;
  bool failed = result < 0 && result != -ECANCELED && result != -ECONNABORTED;
  if (result >= 0 || (failed && !listener->starved)) offer(listener, result);
  listener->starved = failed;
  lg_stream_update(listener);
  if (!failed || listener->destroyed) return;
  if (lg_list_empty(&loop->io->stalled)) loop->io->retry_ns = lg_now_ns(loop) + RETRY_NS;
  lg_list_remove(&listener->changed);
  lg_list_push(&loop->io->stalled, &listener->changed);
}

int64_t lg_listeners_retry(lg_loop *loop, int64_t until_ns) {
  lg_io *io = loop->io;
  if (lg_now_ns(loop) < io->retry_ns) return until_ns < io->retry_ns ? until_ns : io->retry_ns;
  lg_list_splice(&io->changed, &io->stalled);
  return until_ns;
}

static int start_input(lg_stream *stream) {
  lg_op *op = &stream->input;
  op->kind = stream->listening ? LG_OP_ACCEPT : LG_OP_READ;
  op->done = stream->listening ? accept_done : read_done;
  op->medium = stream->medium;
  op->fd = stream->fd;
  op->one_at_a_time = stream->shared;
  op->size = 0;
  if (stream->medium == LG_MEDIUM_FILE) {
    if (!stream->filling) stream->filling = new_chunk(stream->loop->io, LG_CHUNK_BYTES);
    if (!stream->filling) return -ENOMEM;
    op->bytes = stream->filling->bytes;
    op->size = LG_CHUNK_BYTES;
  }
  return lg_op_submit(stream->loop, op);
}

void lg_stream_submit_input(lg_stream *stream) {
  if (stream->input_ended || stream->destroyed || stream->error) return;
  bool is_full = stream->listening ? stream->paused : stream->inbox_bytes >= LG_HIGH_WATER_BYTES;
  if (stream->input.active) {
    if (is_full && (stream->paused || stream->inbox_bytes >= MAX_INBOX_BYTES)) {
      lg_op_cancel(stream->loop, &stream->input);
    }
    return;
  }
  int status = is_full ? 0 : start_input(stream);
  if (!status) return;
  lg_stream_fail(stream, status);
  lg_stream_update(stream);
}
