/* The I/O that an asyncio loop needs beside streams. */
#include "io/simulated/simulation.h"
#include "io/stream.h"

typedef struct waiting {
  lg_request request;
  lg_op op;
} waiting;

static void done(lg_loop *loop, lg_op *op) {
  lg_request_complete(loop, &LG_CONTAINER(op, waiting, op)->request);
}

int lg_when_readable(lg_loop *loop, int fd, lg_callback callback) {
  if (loop->clock.is_virtual || fd < 0) return lg_refuse(loop, &callback, -ENOTSUP);
  /* The job is hidden, so its wait is left out of the recording too. */
  bool records = loop->recorder.on;
  loop->recorder.on = false;
  lg_request *request = NULL;
  int status = lg_request_new(loop, sizeof(waiting), &callback, &request);
  loop->recorder.on = records;
  if (status) return status;
  request->job.job.flags |= LG_JOB_HIDDEN;
  lg_op *op = request->op = &((waiting *)request)->op;
  op->kind = LG_OP_READABLE;
  op->medium = LG_MEDIUM_PIPE;
  op->fd = fd;
  op->done = done;
  status = lg_op_submit(loop, op);
  return status ? lg_request_drop(loop, request, status) : 0;
}

void lg_io_flush(lg_loop *loop) {
  if (!loop->io || lg_check(loop)) return;
  LG_LIST_EACH(link, &loop->io->changed) {
    lg_stream *stream = LG_CONTAINER(link, lg_stream, changed);
    if (lg_stream_has_output(stream)) lg_stream_flush(stream);
  }
  /* Under io_uring a descriptor stays open until a poll has seen its read cancelled. */
  bool is_closing = false;
  LG_LIST_EACH(link, &loop->io->streams) {
    is_closing |= ((lg_stream *)link)->destroyed && ((lg_stream *)link)->fd >= 0;
  }
  if (is_closing) lg_io_poll(loop, 0);
}

int lg_simulate_pool_size(lg_loop *loop, uint32_t size) {
  int status = size && size <= LG_MAX_POOL_SIZE ? lg_simulation_start(loop) : -EINVAL;
  if (!status) loop->io->options.pool_size = size;
  return status;
}
