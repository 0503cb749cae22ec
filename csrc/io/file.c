/* Whole files: each call is one series of operations, and one callback. */
#include <string.h>

#include "io/state.h"

enum { FIRST_GUESS_BYTES = 4096 };

typedef struct file_request {
  lg_request request;
  lg_op op;
  lg_stat stat;
  size_t done_bytes;  /* read or written so far */
  size_t buffer_size; /* of request.buffer */
  char path[];
} file_request;

static bool fail(lg_op *op, int error) {
  op->result = error;
  return false;
}

/* Only a regular file knows its size. 0 means that it must be read to its end. */
static uint64_t known_size(const file_request *file) {
  return (file->stat.mode & LG_MODE_KIND) == LG_MODE_REGULAR ? file->stat.size : 0;
}

/* The buffer is one byte larger than the file, so that a read notices if that has grown. */
static bool make_room(file_request *file) {
  size_t capacity = file->buffer_size * 2;
  if (!capacity) capacity = known_size(file) ? (size_t)known_size(file) + 1 : FIRST_GUESS_BYTES;
  if (capacity > LG_MAX_FILE_BYTES) capacity = (size_t)LG_MAX_FILE_BYTES + 1;
  char *buffer = realloc(file->request.buffer, capacity);
  if (!buffer) return false;
  file->request.buffer = buffer;
  file->buffer_size = capacity;
  return true;
}

static bool advance_reading(lg_op *op) {
  file_request *file = LG_CONTAINER(op, file_request, op);
  if (op->result < 0) return false;
  if (op->kind == LG_OP_READ) {
    file->done_bytes += (size_t)op->result;
    if (!op->result || file->done_bytes == known_size(file)) return false;
  }
  if (atomic_load(&op->cancelled)) return fail(op, -ECANCELED);
  if (known_size(file) > LG_MAX_FILE_BYTES || file->done_bytes > LG_MAX_FILE_BYTES) {
    return fail(op, -EFBIG);
  }
  if (file->done_bytes == file->buffer_size && !make_room(file)) return fail(op, -ENOMEM);
  op->kind = LG_OP_READ;
  op->bytes = file->request.buffer + file->done_bytes;
  op->size = file->buffer_size - file->done_bytes;
  return true;
}

/* A pool thread may be far ahead of the loop, so it must not leave descriptors open for it. */
static bool advance_reading_and_close(lg_op *op) {
  file_request *file = LG_CONTAINER(op, file_request, op);
  if (op->kind == LG_OP_CLOSE) return false;
  if (advance_reading(op)) return true;
  if (!op->pooled || op->fd < 0 || op->medium != LG_MEDIUM_FILE) return false;
  file->request.event.error = op->result < 0 ? op->result : 0;
  op->kind = LG_OP_CLOSE;
  return true;
}

static bool advance_writing(lg_op *op) {
  file_request *file = LG_CONTAINER(op, file_request, op);
  if (op->result < 0 || op->kind == LG_OP_CLOSE) return false;
  if (op->kind == LG_OP_WRITE) file->done_bytes += (size_t)op->result;
  op->bytes = file->request.buffer + file->done_bytes;
  op->size = file->buffer_size - file->done_bytes;
  op->kind = op->size ? LG_OP_WRITE : LG_OP_CLOSE;
  return op->size || op->medium == LG_MEDIUM_FILE;
}

static void done(lg_loop *loop, lg_op *op) {
  file_request *file = LG_CONTAINER(op, file_request, op);
  lg_io_event *event = &file->request.event;
  if (op->fd >= 0) lg_io_close_fd(loop, op->fd);
  op->fd = -1;
  if (op->result < 0 && !event->error) event->error = op->result;
  if (!event->error && op->kind == LG_OP_STAT) event->stat = &file->stat;
  if (!event->error && op->advance == advance_reading_and_close) {
    event->bytes = file->request.buffer;
    event->size = file->done_bytes;
  }
  lg_request_complete(loop, &file->request);
}

static int new_request(lg_loop *loop, const char *path, const lg_callback *callback,
                       file_request **made) {
  size_t path_size = strlen(path) + 1;
  lg_request *request = NULL;
  int status = lg_request_new(loop, sizeof(file_request) + path_size, callback, &request);
  if (status) return status;
  file_request *file = *made = (file_request *)request;
  memcpy(file->path, path, path_size);
  request->event.kind = LG_IO_DONE;
  request->op = &file->op;
  file->op.done = done;
  file->op.fd = -1;
  file->op.path = file->path;
  file->op.stat = &file->stat;
  file->op.kind = LG_OP_OPEN;
  file->op.medium = LG_MEDIUM_FILE;
  return 0;
}

static int submit(lg_loop *loop, file_request *file) {
  int status = lg_op_submit(loop, &file->op);
  return status ? lg_request_drop(loop, &file->request, status) : 0;
}

int lg_read_file(lg_loop *loop, const char *path, lg_callback callback) {
  file_request *file = NULL;
  int status = new_request(loop, path, &callback, &file);
  if (status) return status;
  file->op.file_mode = LG_FILE_READ;
  file->op.advance = advance_reading_and_close;
  return submit(loop, file);
}

int lg_write_file(lg_loop *loop, const char *path, const char *bytes, size_t size, bool append,
                  lg_callback callback) {
  file_request *file = NULL;
  int status = new_request(loop, path, &callback, &file);
  if (status) return status;
  if (!(file->request.buffer = malloc(size + 1))) {
    return lg_request_drop(loop, &file->request, -ENOMEM);
  }
  if (size) memcpy(file->request.buffer, bytes, size);
  file->buffer_size = size;
  file->op.file_mode = append ? LG_FILE_APPEND : LG_FILE_WRITE;
  file->op.advance = advance_writing;
  return submit(loop, file);
}

int lg_stat_file(lg_loop *loop, const char *path, lg_callback callback) {
  file_request *file = NULL;
  int status = new_request(loop, path, &callback, &file);
  if (status) return status;
  file->op.kind = LG_OP_STAT;
  return submit(loop, file);
}
