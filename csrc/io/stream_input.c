/* Reading, which never gets far ahead of the stream's callback. */
#include <string.h>

#include "io/stream.h"

/* A read that gives many results is cancelled at this size, even if the stream is not paused. */
#define MAX_INBOX_BYTES ((size_t)16 * LG_HIGH_WATER_BYTES)

/* malloc gives large chunks back to the system after each turn, and faulting them in again costs
 * twice what the rest of an echo does. So they are all of one size, and some are kept. */
enum { LARGE_BYTES = LG_CHUNK_BYTES / 8 };

/* A bulk stream's bytes wait in the kernel for lg_chunk_take. Only their head is read ahead, to
 * know that the event is LG_IO_DATA. If the back end knows that without reading, the head is empty.
 */
enum { BULK_BYTES = LG_CHUNK_BYTES / 2, HEAD_BYTES = 256 };

static lg_spare_chunks *spares_for(lg_io *io, size_t capacity) {
  return capacity >= LARGE_BYTES ? &io->large_chunks : &io->small_chunks;
}

static lg_chunk *new_chunk(lg_io *io, size_t size) {
  size_t capacity = size >= LARGE_BYTES ? LG_CHUNK_BYTES : size;
  lg_spare_chunks *spares = spares_for(io, capacity);
  lg_chunk *chunk = (lg_chunk *)lg_list_pop(&spares->list);
  spares->count -= chunk != NULL;
  /* A spare must fit closely, or a peer that sends single bytes could tie up much memory. */
  if (chunk && capacity <= chunk->capacity && capacity >= chunk->capacity / 2) {
    capacity = chunk->capacity;
  } else {
    free(chunk);
    chunk = malloc(sizeof *chunk + capacity);
  }
  if (chunk) *chunk = (lg_chunk){.size = size, .capacity = (uint32_t)capacity};
  return chunk;
}

void lg_chunk_free(lg_io *io, lg_chunk *chunk) {
  lg_spare_chunks *spares = spares_for(io, chunk->capacity);
  if (!chunk->capacity || spares->count == LG_MAX_SPARES) {
    free(chunk);
    return;
  }
  lg_list_push(spares->list.next, &chunk->link); /* at the front, while it is still cached */
  spares->count++;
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
  if (op->result > 0 || op->result == LG_OP_SKIPPED) {
    size_t size = op->result > 0 ? (size_t)op->result : 0;
    if (!stream->destroyed && !stream->lost_input) receive(stream, op->bytes, size);
  } else if (op->result == 0) {
    stream->input_ended = !stream->lost_input;
  } else if (op->result != -ECANCELED && !stream->destroyed) {
    lg_stream_fail(stream, op->result);
  }
  lg_stream_update(stream);
}

static bool reads_only_head(const lg_stream *stream) { return stream->is_bulk && !stream->paused; }

static int start_input(lg_stream *stream) {
  lg_op *op = &stream->input;
  if (stream->listening) return lg_listener_submit(stream);
  op->kind = LG_OP_READ;
  op->done = read_done;
  op->medium = stream->medium;
  op->fd = stream->fd;
  op->may_skip = reads_only_head(stream);
  op->size = op->may_skip ? HEAD_BYTES : 0;
  if (stream->medium == LG_MEDIUM_FILE) op->size = LG_CHUNK_BYTES;
  free(stream->filling); /* A cancelled read leaves it. */
  stream->filling = op->size ? new_chunk(stream->loop->io, op->size) : NULL;
  if (op->size && !stream->filling) return -ENOMEM;
  if (op->size) op->bytes = stream->filling->bytes;
  return lg_op_submit(stream->loop, op);
}

/* No other read may be under way or waiting, since its bytes would come first. */
static bool has_rest_waiting(const lg_io_event *event) {
  const lg_stream *stream = event->stream;
  return stream->input.may_skip && event->kind == LG_IO_DATA &&
         (!event->size || event->size == HEAD_BYTES) && !stream->input.active &&
         lg_list_empty(&stream->inbox) && !stream->destroyed && !stream->lost_input;
}

size_t lg_chunk_room(const lg_io_event *event) {
  return has_rest_waiting(event) ? LG_CHUNK_BYTES : event->size;
}

size_t lg_chunk_take(const lg_io_event *event, char *room) {
  lg_stream *stream = event->stream;
  lg_loop *loop = stream->loop;
  size_t size = event->size;
  memcpy(room, event->bytes, size);
  if (has_rest_waiting(event)) {
    lg_op rest = {.kind = LG_OP_READ,
                  .medium = stream->medium,
                  .fd = stream->fd,
                  .bytes = room + size,
                  .size = LG_CHUNK_BYTES - size};
    /* The next read finds an end again, but the system tells of an error only once. */
    size += lg_stream_attempt(stream, &rest);
  }
  stream->is_bulk =
      size >= BULK_BYTES && stream->medium == LG_MEDIUM_SOCKET && !loop->clock.is_virtual;
  return size;
}

void lg_stream_submit_input(lg_stream *stream) {
  if (stream->input_ended || stream->destroyed || stream->error) return;
  bool is_full = stream->listening ? stream->paused : stream->inbox_bytes >= LG_HIGH_WATER_BYTES;
  bool must_stop = is_full && (stream->paused || stream->inbox_bytes >= MAX_INBOX_BYTES);
  lg_chunk *first = lg_list_empty(&stream->inbox) ? NULL : (lg_chunk *)stream->inbox.next;
  if (reads_only_head(stream)) {
    is_full = first;
    must_stop = !stream->input.may_skip;
  } else if (first && !first->size && !stream->listening) {
    /* A paused stream reads ahead as usual, and what it reads takes the place of an empty head. */
    lg_list_remove(&first->link);
    lg_chunk_free(stream->loop->io, first);
  }
  if (must_stop) lg_op_cancel(stream->loop, &stream->input);
  int status = is_full || stream->input.active ? 0 : start_input(stream);
  if (!status) return;
  lg_stream_fail(stream, status);
  lg_stream_update(stream);
}
