/* Writing, which keeps the bytes in order by having one operation in flight at most. */
#include <string.h>

#include "base/array.h"
#include "io/stream.h"

/* From this size on, a system call of its own costs less than copying the bytes to wait for one. */
enum { DIRECT_WRITE_BYTES = 16384 };

size_t lg_stream_unsent(const lg_stream *stream) {
  return stream->sending.size - stream->sent_bytes + stream->queued.size;
}

bool lg_stream_needs_drain(const lg_stream *stream) { return stream->owes_drain; }

static bool append(lg_stream *stream, const char *bytes, size_t size) {
  lg_bytes *buffer = &stream->queued;
  lg_io *io = stream->loop->io;
  if (!buffer->start && io->spare_output_count)
    *buffer = io->spare_outputs[--io->spare_output_count];
  char *start = lg_array_reserve(buffer->start, buffer->size + size - 1, &buffer->capacity, 1);
  if (!start) return false;
  memcpy(start + buffer->size, bytes, size);
  buffer->start = start;
  buffer->size += size;
  return true;
}

static bool can_send_now(const lg_stream *stream) {
  return !(stream->output.active || stream->opening || stream->destroyed || stream->error ||
           stream->medium == LG_MEDIUM_FILE);
}

static lg_op *prepare_write(lg_stream *stream, const char *bytes, size_t size) {
  lg_op *op = &stream->output;
  LG_ASSERT(!op->active);
  op->kind = LG_OP_WRITE;
  op->medium = stream->medium;
  op->fd = stream->fd;
  op->bytes = (char *)bytes;
  op->size = size;
  return op;
}

static lg_op *prepare_next_write(lg_stream *stream) {
  if (!stream->sending.size) {
    stream->sending = stream->queued;
    stream->queued = (lg_bytes){0};
  }
  return prepare_write(stream, stream->sending.start + stream->sent_bytes,
                       stream->sending.size - stream->sent_bytes);
}

/* The buffer is given up once it is sent, so that an idle connection stays small. */
static void count_sent(lg_stream *stream, size_t size) {
  stream->sent_bytes += size;
  if (stream->sent_bytes < stream->sending.size) return;
  lg_io *io = stream->loop->io;
  stream->sending.size = 0;
  if (io->spare_output_count < LG_MAX_SPARES && stream->sending.capacity <= DIRECT_WRITE_BYTES) {
    io->spare_outputs[io->spare_output_count++] = stream->sending;
  } else {
    free(stream->sending.start);
  }
  stream->sending = (lg_bytes){0};
  stream->sent_bytes = 0;
}

void lg_stream_send_now(lg_stream *stream) {
  while (lg_stream_has_output(stream) && can_send_now(stream)) {
    lg_op *op = prepare_next_write(stream);
    size_t size = lg_stream_attempt(stream, op);
    count_sent(stream, size);
    if (size < op->size) return;
  }
}

static void write_done(lg_loop *loop, lg_op *op) {
  (void)loop;
  lg_stream *stream = LG_CONTAINER(op, lg_stream, output);
  if (op->result < 0) {
    if (!stream->destroyed) lg_stream_fail(stream, op->result);
  } else if (op->kind == LG_OP_WRITE) {
    count_sent(stream, (size_t)op->result);
  } else {
    stream->output_ended = true;
  }
  lg_stream_update(stream);
}

static void submit(lg_stream *stream, lg_op *op) {
  op->done = write_done;
  lg_stream_fail(stream, lg_op_submit(stream->loop, op));
}

/* A file is closed, which may be when its error shows. A socket shuts its sending side. A pipe has
 * no such side: its reader sees the end when the stream closes. */
static void end_output(lg_stream *stream) {
  lg_loop *loop = stream->loop;
  if (stream->medium == LG_MEDIUM_FILE && stream->end_reported) {
    lg_op *op = prepare_write(stream, NULL, 0);
    op->kind = LG_OP_CLOSE;
    stream->fd = -1;
    submit(stream, op);
    return;
  }
  if (stream->medium == LG_MEDIUM_SOCKET) {
    loop->io->backend->system->shut_down(loop, stream->fd, false);
  }
  stream->output_ended = true;
}

void lg_stream_submit_output(lg_stream *stream, bool batches) {
  if (stream->output.active || stream->output_ended) return;
  if (!lg_stream_has_output(stream) && !stream->ending) return;
  /* The last write goes now, so that the end can follow it. */
  if (stream->ending || !batches) lg_stream_send_now(stream);
  if (!stream->error && lg_stream_has_output(stream)) {
    submit(stream, prepare_next_write(stream));
    if (!stream->error) return;
  } else if (!stream->error && stream->ending) {
    end_output(stream);
  }
  lg_stream_update(stream);
}

int lg_stream_write(lg_stream *stream, const char *bytes, size_t size) {
  int status = lg_check(stream->loop);
  if (status) return status;
  if (stream->ending || stream->destroyed) return -EPIPE;
  if (size >= DIRECT_WRITE_BYTES) {
    lg_stream_send_now(stream);
    if (can_send_now(stream) && !lg_stream_has_output(stream)) {
      size_t sent = lg_stream_attempt(stream, prepare_write(stream, bytes, size));
      bytes += sent;
      size -= sent;
    }
  }
  /* Part of it may have gone, so the stream can't go on without the rest. */
  if (size && !stream->error && !append(stream, bytes, size)) {
    lg_stream_fail(stream, -ENOMEM);
  }
  bool has_room = !stream->error && lg_stream_unsent(stream) < LG_HIGH_WATER_BYTES;
  stream->owes_drain |= !has_room;
  lg_stream_update(stream);
  return has_room;
}

int lg_stream_flush(lg_stream *stream) {
  int status = lg_check(stream->loop);
  if (status) return status;
  lg_stream_send_now(stream);
  stream->owes_drain |= lg_stream_has_output(stream);
  lg_stream_update(stream);
  return 0;
}

bool lg_streams_will_send(const lg_loop *loop) {
  LG_LIST_EACH(link, &loop->io->changed) {
    const lg_stream *stream = LG_CONTAINER(link, lg_stream, changed);
    if (stream->destroyed || stream->opening) continue;
    bool writes = !stream->output_ended && (stream->ending || lg_stream_has_output(stream));
    bool reads = stream->medium == LG_MEDIUM_FILE && !stream->input_ended;
    if ((writes && !stream->output.active) || (reads && !stream->input.active)) return true;
  }
  return false;
}
