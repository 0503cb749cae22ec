/* A stream's life, and the events that it reports. */
#include "io/stream.h"

enum { NO_EVENT = LG_IO_DONE };

static lg_chunk *first_chunk(const lg_stream *stream) {
  return lg_list_empty(&stream->inbox) ? NULL : (lg_chunk *)stream->inbox.next;
}

static bool is_ready(const lg_stream *stream, int kind) {
  const lg_chunk *chunk = first_chunk(stream);
  if (stream->destroyed) return false;
  switch (kind) {
    case LG_IO_OPEN:
      return stream->owes_open;
    case LG_IO_DATA: /* What came before an error is reported even if the stream is paused. */
      return chunk && chunk->accept_result >= 0 && (!stream->paused || stream->error);
    case LG_IO_END:
      return !chunk && stream->input_ended && !stream->end_reported && !stream->paused;
    case LG_IO_DRAIN:
      return stream->owes_drain && !stream->error && !lg_stream_has_output(stream);
    default:
      return chunk ? chunk->accept_result < 0 : stream->error != 0;
  }
}

static int ready_event(const lg_stream *stream) {
  static const uint8_t order[] = {LG_IO_OPEN, LG_IO_DRAIN, LG_IO_DATA, LG_IO_END, LG_IO_ERROR};
  if (!(stream->owes_open | stream->owes_drain | stream->input_ended) && !stream->error &&
      lg_list_empty(&stream->inbox)) {
    return NO_EVENT;
  }
  for (size_t i = 0; i < sizeof order; i++) {
    if (is_ready(stream, order[i])) return order[i];
  }
  return NO_EVENT;
}

/* The event that a snapshot shows the stream to be waiting for. */
static int awaited_event(const lg_stream *stream) {
  if (stream->destroyed || stream->error) return NO_EVENT;
  if (stream->opening) return LG_IO_OPEN;
  if (!stream->input_ended && !stream->paused) return LG_IO_DATA;
  return stream->owes_drain ? LG_IO_DRAIN : NO_EVENT;
}

static void reset_job(lg_stream *stream, lg_io_job *job, int kind) {
  lg_io_job_reset(stream->loop, job, &stream->callbacks[kind], stream->sites[kind]);
  if (stream->hidden) job->job.flags |= LG_JOB_HIDDEN;
}

static void withdraw_job(lg_stream *stream) {
  if (stream->job.job.link.next) lg_job_withdraw(stream->loop, &stream->job.job);
  stream->job_state = LG_STREAM_IDLE;
}

/* Makes the stream's job stand for its next event: queued if that is ready, and else waiting. */
static void update_job(lg_stream *stream) {
  if (stream->job_state == LG_STREAM_RUNNING) return;
  if (stream->job_state == LG_STREAM_QUEUED && is_ready(stream, stream->job_kind)) return;
  int ready = ready_event(stream);
  int kind = ready == NO_EVENT ? awaited_event(stream) : ready;
  bool waits_for_it = stream->job_state == LG_STREAM_WAITING && stream->job_kind == kind;
  if (!waits_for_it) {
    withdraw_job(stream);
    if (kind == NO_EVENT) return;
    stream->job_kind = (uint8_t)kind;
    reset_job(stream, &stream->job, kind);
  }
  stream->job_state = ready == NO_EVENT ? LG_STREAM_WAITING : LG_STREAM_QUEUED;
  if (ready != NO_EVENT) {
    lg_io_job_deliver(stream->loop, &stream->job);
  } else if (!waits_for_it) {
    lg_job_wait(stream->loop, &stream->job.job);
  }
}

static bool keeps_loop_alive(const lg_stream *stream) {
  if (stream->destroyed) return stream->input.active || stream->output.active;
  if (stream->error) return false;
  if (lg_stream_has_output(stream) || (stream->ending && !stream->output_ended)) return true;
  return stream->opening || !(stream->unref || stream->paused || stream->input_ended);
}

static void set_holding(lg_stream *stream, bool holding) {
  stream->loop->holds += (size_t)holding - (size_t)stream->holding;
  stream->holding = holding;
}

/* Closing a descriptor would not cancel its operations, and its number could go to the next
 * connection at once. So it stays open until its last operation is over. */
static void close_if_inactive(lg_stream *stream) {
  if (stream->input.active || stream->output.active) return;
  if (stream->fd >= 0) lg_io_close_fd(stream->loop, stream->fd);
  stream->fd = -1;
}

static void destroy(lg_stream *stream) {
  lg_loop *loop = stream->loop;
  LG_ASSERT(!stream->destroyed);
  lg_stream_stop(stream);
  reset_job(stream, &stream->close_job, LG_IO_CLOSE);
  loop->host->deliver_close(loop, &stream->close_job.job);
}

void lg_stream_update(lg_stream *stream) {
  LG_ASSERT(stream->input_ended || !stream->end_reported);
  LG_ASSERT(stream->ending || !stream->output_ended);
  LG_ASSERT(stream->sent_bytes <= stream->sending.size);
  if (stream->end_reported && stream->output_ended && !stream->destroyed && !stream->error) {
    destroy(stream);
  }
  if (stream->destroyed) close_if_inactive(stream);
  update_job(stream);
  set_holding(stream, keeps_loop_alive(stream));
  if (!stream->changed.next) lg_list_push(&stream->loop->io->changed, &stream->changed);
}

void lg_stream_fail(lg_stream *stream, int error) {
  if (!stream->error) stream->error = error;
}

size_t lg_stream_attempt(lg_stream *stream, lg_op *op) {
  int result = stream->loop->io->backend->system->attempt(stream->loop, op);
  if (result < 0 && result != -EAGAIN) lg_stream_fail(stream, result);
  return result < 0 ? 0 : (size_t)result;
}

void lg_stream_opened(lg_stream *stream, int status) {
  stream->opening = false;
  stream->owes_open = !status;
  lg_stream_fail(stream, status);
  lg_stream_update(stream);
}

void lg_streams_submit(lg_loop *loop) {
  lg_link *changed = &loop->io->changed;
  /* io_uring sends for many streams in one system call. For a single stream a plain call is better,
   * because it spares the loop a turn to hear of the completion. */
  bool batches =
      loop->io->info.backend == LG_BACKEND_IO_URING && changed->next != changed->previous;
  for (lg_link *link; (link = lg_list_pop(changed));) {
    lg_stream *stream = LG_CONTAINER(link, lg_stream, changed);
    if (stream->destroyed) {
      if (stream->close_reported && !stream->holding) lg_stream_free(stream);
    } else if (!stream->opening && !stream->error) {
      lg_stream_submit_output(stream, batches);
      lg_stream_submit_input(stream);
    }
  }
}

/* The callback may replace itself as it runs, so it gets references of its own. */
static lg_result call(lg_stream *stream, lg_io_event *event) {
  lg_loop *loop = stream->loop;
  lg_callback callback = lg_callback_copy(loop, &stream->callbacks[event->kind]);
  lg_result result = callback.fn ? callback.fn(loop, &callback, LG_OK(event)) : LG_OK(NULL);
  lg_callback_release(loop, &callback);
  return result;
}

static lg_result report_chunk(lg_stream *stream, lg_io_event *event) {
  lg_chunk *chunk = first_chunk(stream);
  lg_list_remove(&chunk->link);
  LG_ASSERT(stream->inbox_bytes >= chunk->size);
  stream->inbox_bytes -= chunk->size;
  if (!stream->listening) {
    event->bytes = chunk->bytes;
    event->size = chunk->size;
    stream->is_bulk = false;
  } else if (chunk->accept_result < 0) {
    event->error = chunk->accept_result;
  } else {
    stream->offered_fd = chunk->accept_result;
  }
  lg_result result = call(stream, event);
  if (stream->offered_fd >= 0) lg_io_close_fd(stream->loop, stream->offered_fd);
  stream->offered_fd = -1;
  lg_chunk_free(stream->loop->io, chunk);
  return result;
}

static lg_result run_event(lg_loop *loop, lg_io_job *job) {
  (void)loop;
  lg_stream *stream = LG_CONTAINER(job, lg_stream, job);
  lg_io_event event = {.kind = (lg_io_kind)stream->job_kind, .stream = stream};
  LG_ASSERT(stream->job_state == LG_STREAM_QUEUED && !stream->destroyed);
  stream->job_state = LG_STREAM_RUNNING;
  if (event.kind == LG_IO_OPEN) {
    stream->owes_open = false;
  } else if (event.kind == LG_IO_DRAIN) {
    stream->owes_drain = false;
  } else if (event.kind == LG_IO_END) {
    stream->end_reported = true;
  } else if (first_chunk(stream)) {
    return report_chunk(stream, &event);
  } else {
    event.error = stream->error;
    lg_stream_destroy(stream);
  }
  return call(stream, &event);
}

static void after_event(lg_loop *loop, lg_io_job *job) {
  lg_stream *stream = LG_CONTAINER(job, lg_stream, job);
  stream->job_state = LG_STREAM_IDLE;
  if (!lg_is_forked(loop)) lg_stream_update(stream);
}

static lg_result run_close(lg_loop *loop, lg_io_job *job) {
  (void)loop;
  lg_stream *stream = LG_CONTAINER(job, lg_stream, close_job);
  return call(stream,
              &(lg_io_event){.kind = LG_IO_CLOSE, .error = stream->error, .stream = stream});
}

static void release_callbacks(lg_stream *stream) {
  for (int kind = 0; kind < LG_STREAM_EVENT_COUNT; kind++) {
    lg_callback callback = stream->callbacks[kind];
    stream->callbacks[kind] = (lg_callback){0};
    lg_callback_release(stream->loop, &callback);
  }
}

static void after_close(lg_loop *loop, lg_io_job *job) {
  lg_stream *stream = LG_CONTAINER(job, lg_stream, close_job);
  stream->close_reported = true;
  release_callbacks(stream);
  if (!stream->holding && !lg_is_forked(loop)) lg_stream_free(stream);
}

int lg_stream_new(lg_loop *loop, const lg_callback *callback, lg_stream **made) {
  *made = NULL;
  uint32_t site = lg_describe(loop, callback);
  int status = lg_io_start(loop);
  if (status) return lg_refuse(loop, callback, status);
  lg_stream *stream = *made = calloc(1, sizeof *stream);
  if (!stream) return lg_refuse(loop, callback, -ENOMEM);
  stream->loop = loop;
  stream->fd = stream->offered_fd = stream->input.fd = stream->output.fd = -1;
  stream->job = (lg_io_job){.run = run_event, .release = after_event};
  stream->close_job = (lg_io_job){.run = run_close, .release = after_close};
  for (int kind = 0; kind < LG_STREAM_EVENT_COUNT; kind++) {
    stream->callbacks[kind] = kind ? lg_callback_copy(loop, callback) : *callback;
    stream->sites[kind] = site;
  }
  lg_list_init(&stream->inbox);
  lg_list_push(&loop->io->streams, &stream->link);
  return 0;
}

void lg_stream_stop(lg_stream *stream) {
  lg_loop *loop = stream->loop;
  if (stream->destroyed) return;
  lg_stream_send_now(stream);
  stream->destroyed = true;
  if (stream->lookup_stream) *stream->lookup_stream = NULL;
  stream->lookup_stream = NULL;
  if (stream->changed.next) lg_list_remove(&stream->changed);
  /* io_uring lets go of a socket some time after it is closed, and the port would stay bound. A
   * listener that other processes share must go on for them. */
  if (stream->listening && !stream->input.accepts_one) {
    loop->io->backend->system->shut_down(loop, stream->fd, true);
  }
  lg_op_cancel(loop, &stream->input);
  lg_op_cancel(loop, &stream->output);
}

void lg_stream_free(lg_stream *stream) {
  lg_loop *loop = stream->loop;
  withdraw_job(stream);
  if (stream->close_job.job.link.next) lg_job_withdraw(loop, &stream->close_job.job);
  if (stream->changed.next) lg_list_remove(&stream->changed);
  lg_list_remove(&stream->link);
  set_holding(stream, false);
  if (stream->listening) lg_listener_free(stream);
  lg_list_free(&stream->inbox);
  /* While a file is being opened or closed, its descriptor is the operation's. */
  bool lent = stream->output.kind == LG_OP_OPEN || stream->output.kind == LG_OP_CLOSE;
  if (lent && stream->output.fd >= 0) lg_io_close_fd(loop, stream->output.fd);
  if (stream->fd >= 0) lg_io_close_fd(loop, stream->fd);
  release_callbacks(stream);
  /* Memory that the kernel may still use is better lost than used again. */
  if (stream->input.active || stream->output.active) return;
  free(stream->filling);
  free(stream->sending.start);
  free(stream->queued.start);
  free(stream->opener);
  free(stream->candidates);
  free(stream);
}

int lg_stream_visit(const lg_stream *stream, lg_visitor visit, void *state) {
  int stop = 0;
  for (int kind = 0; !stop && kind < LG_STREAM_EVENT_COUNT; kind++) {
    stop = lg_callback_visit(&stream->callbacks[kind], visit, state);
  }
  return stop;
}

int lg_stream_on(lg_stream *stream, lg_io_kind kind, lg_callback callback) {
  lg_loop *loop = stream->loop;
  uint32_t site = lg_describe(loop, &callback);
  int status = (unsigned)kind < LG_STREAM_EVENT_COUNT ? lg_check(loop) : -EINVAL;
  if (status) return lg_refuse(loop, &callback, status);
  lg_callback old = stream->callbacks[kind];
  stream->callbacks[kind] = callback;
  stream->sites[kind] = site;
  if (kind == LG_IO_CLOSE) {
    stream->close_job.job.callback = callback;
  } else if (kind == stream->job_kind) {
    stream->job.job.callback = callback;
    if (stream->job_state == LG_STREAM_WAITING) withdraw_job(stream);
    update_job(stream);
  }
  lg_callback_release(loop, &old);
  return 0;
}

void lg_stream_hide(lg_stream *stream) {
  stream->hidden = true;
  withdraw_job(stream);
  update_job(stream);
}

int lg_stream_destroy(lg_stream *stream) {
  int status = lg_check(stream->loop);
  if (status || stream->destroyed) return status;
  destroy(stream);
  lg_stream_update(stream);
  return 0;
}

static int set_flag(lg_stream *stream, bool *flag, bool value) {
  int status = lg_check(stream->loop);
  if (status || *flag == value) return status;
  *flag = value;
  lg_stream_update(stream);
  return 0;
}

int lg_stream_end(lg_stream *stream) { return set_flag(stream, &stream->ending, true); }

int lg_stream_pause(lg_stream *stream, bool paused) {
  return set_flag(stream, &stream->paused, paused);
}

int lg_stream_set_ref(lg_stream *stream, bool ref) {
  return set_flag(stream, &stream->unref, !ref);
}

int lg_stream_fd(const lg_stream *stream) { return stream->fd; }
