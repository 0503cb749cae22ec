/* Streams on files, and on descriptors that are open already. */
#include <string.h>

#include "io/stream.h"

typedef struct lg_file_opener {
  lg_stat stat;
  char path[];
} file_opener;

/* The side that a descriptor lacks counts as ended from the start. */
static void set_direction(lg_stream *stream, int access) {
  stream->input_ended = stream->end_reported = !(access & LG_READABLE);
  stream->ending = stream->output_ended = !(access & LG_WRITABLE);
}

static void open_done(lg_loop *loop, lg_op *op) {
  (void)loop;
  lg_stream *stream = LG_CONTAINER(op, lg_stream, output);
  stream->fd = op->fd;
  stream->medium = op->medium;
  op->fd = -1;
  lg_stream_opened(stream, op->result);
}

int lg_stream_file(lg_loop *loop, const char *path, lg_file_mode mode, lg_callback callback,
                   lg_stream **made) {
  int status = lg_stream_new(loop, &callback, made);
  if (status) return status;
  lg_stream *stream = *made;
  lg_op *op = &stream->output;
  op->file_mode = (uint8_t)mode;
  op->kind = LG_OP_OPEN;
  op->medium = stream->medium = LG_MEDIUM_FILE;
  op->done = open_done;
  set_direction(stream, mode == LG_FILE_READ ? LG_READABLE : LG_WRITABLE);
  size_t path_size = strlen(path) + 1;
  file_opener *opener = stream->opener = malloc(sizeof *opener + path_size);
  if (opener) {
    op->path = memcpy(opener->path, path, path_size);
    op->stat = &opener->stat;
  }
  stream->error = opener ? lg_op_submit(loop, op) : -ENOMEM;
  stream->opening = !stream->error;
  lg_stream_update(stream);
  return 0;
}

int lg_stream_open(lg_loop *loop, int fd, lg_callback callback, lg_stream **made) {
  int access = 0;
  int medium = loop->clock.is_virtual ? -ENOTSUP : lg_fd_adopt(fd, &access);
  if (medium < 0) return lg_refuse(loop, &callback, medium);
  int status = lg_stream_new(loop, &callback, made);
  if (status) return status;
  lg_stream *stream = *made;
  stream->fd = fd;
  stream->medium = (uint8_t)medium;
  set_direction(stream, access);
  lg_stream_update(stream);
  return 0;
}
