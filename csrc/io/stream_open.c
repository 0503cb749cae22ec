/* Streams on files, and on descriptors that are open already. */
#include <fcntl.h>
#include <string.h>

#include "io/real/system.h"
#include "io/stream.h"

typedef struct file_opener {
  lg_stat stat;
  char path[];
} file_opener;

/* The side that a descriptor lacks counts as ended from the start. */
static void set_direction(lg_stream *stream, int flags) {
  stream->input_ended = stream->end_reported = (flags & O_ACCMODE) == O_WRONLY;
  stream->ending = stream->output_ended = (flags & O_ACCMODE) == O_RDONLY;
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
  int write_flags = O_WRONLY | O_CREAT | (mode == LG_FILE_APPEND ? O_APPEND : O_TRUNC);
  op->open_flags = mode == LG_FILE_READ ? O_RDONLY : write_flags;
  op->kind = LG_OP_OPEN;
  op->medium = stream->medium = LG_MEDIUM_FILE;
  op->done = open_done;
  set_direction(stream, op->open_flags);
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
  lg_medium medium = LG_MEDIUM_FILE;
  int flags = loop->clock.is_virtual ? -ENOTSUP : lg_adopt_fd(fd, &medium);
  if (flags < 0) return lg_refuse(loop, &callback, flags);
  int status = lg_stream_new(loop, &callback, made);
  if (status) return status;
  lg_stream *stream = *made;
  stream->fd = fd;
  stream->medium = (uint8_t)medium;
  set_direction(stream, flags);
  lg_stream_update(stream);
  return 0;
}
