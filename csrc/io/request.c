/* The life of a request, and of the operations under it. */
#include "io/state.h"

static lg_result run(lg_loop *loop, lg_io_job *job) {
  lg_request *request = (lg_request *)job;
  const lg_callback *callback = &job->job.callback;
  void *input = request->event.kind == LG_IO_DONE ? &request->event : NULL;
  return callback->fn ? callback->fn(loop, callback, LG_OK(input)) : LG_OK(NULL);
}

static void release(lg_loop *loop, lg_io_job *job) { lg_request_free(loop, (lg_request *)job); }

int lg_request_new(lg_loop *loop, size_t size, const lg_callback *callback, lg_request **made) {
  uint32_t site = lg_describe(loop, callback);
  int status = lg_io_start(loop);
  if (status) return lg_refuse(loop, callback, status);
  lg_request *request = *made = calloc(1, size);
  if (!request) return lg_refuse(loop, callback, -ENOMEM);
  lg_io_job_reset(loop, &request->job, callback, site);
  request->job.run = run;
  request->job.release = release;
  lg_list_push(&loop->io->requests, &request->link);
  lg_job_wait(loop, &request->job.job);
  loop->holds++;
  return 0;
}

void lg_request_complete(lg_loop *loop, lg_request *request) {
  LG_ASSERT(loop->holds);
  loop->holds--;
  lg_io_job_deliver(loop, &request->job);
}

int lg_request_drop(lg_loop *loop, lg_request *request, int status) {
  LG_ASSERT(loop->holds);
  loop->holds--;
  lg_request_free(loop, request);
  return status;
}

void lg_request_free(lg_loop *loop, lg_request *request) {
  lg_callback callback = request->job.job.callback;
  if (request->job.job.link.next) lg_job_withdraw(loop, &request->job.job);
  lg_list_remove(&request->link);
  bool owns_fd = request->op && request->op->fd >= 0 && request->op->kind != LG_OP_READABLE;
  if (owns_fd) lg_io_close_fd(loop, request->op->fd);
  /* Memory that the kernel may still write to is better lost than used again. */
  if (!request->op || !request->op->active) {
    free(request->buffer);
    free(request);
  }
  lg_callback_release(loop, &callback);
}

int lg_op_submit(lg_loop *loop, lg_op *op) {
  LG_ASSERT(!op->active && op->done && !loop->io->closing);
  op->active = true;
  op->pooled = false;
  atomic_store_explicit(&op->cancelled, false, memory_order_relaxed);
  int status = loop->io->backend->submit(loop, op);
  if (status) op->active = false;
  return status;
}

void lg_op_cancel(lg_loop *loop, lg_op *op) {
  if (!op->active || atomic_exchange(&op->cancelled, true)) return;
  if (!op->pooled) loop->io->backend->cancel(loop, op);
}

void lg_op_go_on(lg_loop *loop, lg_op *op, bool has_next) {
  op->active = false;
  if (loop->io->closing) return;
  int status = has_next ? lg_op_submit(loop, op) : 0;
  if (status) lg_op_finish(loop, op, status);
  if (!has_next) op->done(loop, op);
}

void lg_op_finish(lg_loop *loop, lg_op *op, int result) {
  op->result = result;
  lg_op_go_on(loop, op, op->advance && op->advance(op));
}

int lg_op_opened(lg_op *op, int fd) {
  if (fd < 0) return fd;
  op->fd = fd;
  int medium = lg_file_describe(fd, op->stat);
  if (medium < 0) return medium;
  op->medium = (uint8_t)medium;
  return 0;
}

void lg_io_close_fd(lg_loop *loop, int fd) {
  const lg_backend *backend = loop->io->backend;
  LG_ASSERT(fd >= 0);
  if (backend->forget && !loop->io->closing) backend->forget(loop, fd);
  backend->system->close(loop, fd);
}
