/* The life of a request, and of the operations under it. */
#include "io/real/system.h"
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
  loop->holds--;
  lg_io_job_deliver(loop, &request->job);
}

int lg_request_drop(lg_loop *loop, lg_request *request, int status) {
  loop->holds--;
  lg_request_free(loop, request);
  return status;
}

void lg_request_free(lg_loop *loop, lg_request *request) {
  lg_callback callback = request->job.job.callback;
  if (request->job.job.link.next) lg_job_withdraw(loop, &request->job.job);
  lg_list_remove(&request->link);
  if (request->op && request->op->fd >= 0) lg_io_close_fd(loop, request->op->fd);
  /* Memory that the kernel may still write to is better lost than used again. */
  if (!request->op || !request->op->active) {
    free(request->buffer);
    free(request);
  }
  lg_callback_release(loop, &callback);
}

int lg_op_submit(lg_loop *loop, lg_op *op) {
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

static void call_done(lg_loop *loop, lg_op *op) {
  op->active = false;
  if (!loop->io->closing) op->done(loop, op);
}

static void submit_next(lg_loop *loop, lg_op *op) {
  op->active = false;
  if (loop->io->closing) return;
  int status = lg_op_submit(loop, op);
  if (status) lg_op_finish(loop, op, status);
}

void lg_op_finish(lg_loop *loop, lg_op *op, int result) {
  op->result = result;
  if (op->advance && op->advance(op)) {
    submit_next(loop, op);
  } else {
    call_done(loop, op);
  }
}

/* backend_state tells the loop's thread that the series goes on, with a pipe. */
static void run_series(lg_pool_item *item) {
  lg_op *op = (lg_op *)item;
  bool goes_on = false;
  do {
    op->result = lg_real_system.attempt(NULL, op);
    goes_on = op->advance && op->advance(op);
  } while (goes_on && op->medium == LG_MEDIUM_FILE);
  op->backend_state = goes_on;
}

static void end_series(lg_loop *loop, lg_pool_item *item) {
  lg_op *op = (lg_op *)item;
  if (!loop) {
    op->active = false;
  } else if (op->backend_state) {
    submit_next(loop, op);
  } else {
    call_done(loop, op);
  }
}

int lg_op_submit_to_pool(lg_loop *loop, lg_op *op) {
  op->item = (lg_pool_item){.run = run_series, .done = end_series};
  op->pooled = true;
  return lg_pool_submit(loop, &loop->io->file_pool, LG_DEFAULT_POOL_SIZE, &op->item);
}

void lg_io_close_fd(lg_loop *loop, int fd) {
  const lg_backend *backend = loop->io->backend;
  if (backend->forget && !loop->io->closing) backend->forget(loop, fd);
  backend->system->close(loop, fd);
}
