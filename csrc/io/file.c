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

/* Begins a series with `first`, an open or a stat. `bytes` are those to write, or NULL. */
static int start(lg_loop *loop, const char *path, const lg_op *first, const char *bytes,
                 size_t size, const lg_callback *callback) {
  size_t path_size = strlen(path) + 1;
  lg_request *request = NULL;
  int status = lg_request_new(loop, sizeof(file_request) + path_size, callback, &request);
  if (status) return status;
  file_request *file = (file_request *)request;
  request->event.kind = LG_IO_DONE;
  lg_op *op = request->op = memcpy(&file->op, first, sizeof *first);
  op->done = done;
  op->fd = -1;
  op->path = memcpy(file->path, path, path_size);
  op->stat = &file->stat;
  op->medium = LG_MEDIUM_FILE;
  if (bytes && !(request->buffer = malloc(size + 1)))
    return lg_request_drop(loop, request, -ENOMEM);
  if (bytes) memcpy(request->buffer, bytes, size);
  file->buffer_size = size;
  status = lg_op_submit(loop, op);
  return status ? lg_request_drop(loop, request, status) : 0;
}

int lg_read_file(lg_loop *loop, const char *path, lg_callback callback) {
  lg_op first = {
      .kind = LG_OP_OPEN, .file_mode = LG_FILE_READ, .advance = advance_reading_and_close};
  return start(loop, path, &first, NULL, 0, &callback);
}

int lg_write_file(lg_loop *loop, const char *path, const char *bytes, size_t size, bool append,
                  lg_callback callback) {
  lg_file_mode mode = append ? LG_FILE_APPEND : LG_FILE_WRITE;
  lg_op first = {.kind = LG_OP_OPEN, .file_mode = mode, .advance = advance_writing};
  return start(loop, path, &first, size ? bytes : "", size, &callback);
}

int lg_stat_file(lg_loop *loop, const char *path, lg_callback callback) {
  return start(loop, path, &(lg_op){.kind = LG_OP_STAT}, NULL, 0, &callback);
}
