/* Choosing a back end, polling it, and closing it. */
#include "io/simulated/simulation.h"
#include "io/stream.h"
#include "io/work_queue.h"

static int make_state(lg_loop *loop) {
  int status = lg_check(loop);
  if (status || loop->io) return status;
  lg_io *io = loop->io = calloc(1, sizeof *io);
  if (!io) return -ENOMEM;
  io->options.pool_size = LG_DEFAULT_POOL_SIZE;
  lg_list_init(&io->waiting_work);
  lg_list_init(&io->requests);
  lg_list_init(&io->streams);
  lg_list_init(&io->changed);
  lg_list_init(&io->stalled);
  lg_list_init(&io->small_chunks.list);
  lg_list_init(&io->large_chunks.list);
  return 0;
}

static int open_backend(lg_loop *loop, lg_backend_kind kind) {
  static const lg_backend *const backends[] = {
#ifdef LG_LINUX
      [LG_BACKEND_IO_URING] = &lg_uring_backend,
      [LG_BACKEND_EPOLL] = &lg_readiness_backend,
#endif
#ifndef LG_WASM
      [LG_BACKEND_POLL] = &lg_readiness_backend,
#endif
      [LG_BACKEND_SIMULATED] = &lg_simulated_backend,
  };
  loop->io->info.backend = kind;
  int status = backends[kind] ? backends[kind]->open(loop) : -ENOSYS;
  if (kind == LG_BACKEND_IO_URING) loop->io->info.ring_error = status;
  if (!status) loop->io->backend = backends[kind];
  return status;
}

int lg_io_start(lg_loop *loop) {
  int status = make_state(loop);
  lg_io *io = loop->io;
  if (status || io->backend) return status;
  if (loop->clock.is_virtual) return open_backend(loop, LG_BACKEND_SIMULATED);
#ifdef LG_WASM
  return -ENOTSUP;
#endif
  if ((status = lg_mailbox_fd(&loop->mailbox)) < 0) return status;
  if (!io->scratch && !(io->scratch = malloc(LG_CHUNK_BYTES))) return -ENOMEM;
  if (io->options.backend) return open_backend(loop, io->options.backend);
  if (!open_backend(loop, LG_BACKEND_IO_URING) || !open_backend(loop, LG_BACKEND_EPOLL)) return 0;
  return open_backend(loop, LG_BACKEND_POLL);
}

int lg_io_configure(lg_loop *loop, const lg_io_options *options) {
  int status = make_state(loop);
  if (status) return status;
  if (loop->io->backend) return -EBUSY;
  bool simulated = options->backend == LG_BACKEND_SIMULATED;
  if (options->pool_size > LG_MAX_POOL_SIZE || (unsigned)options->backend > LG_BACKEND_SIMULATED ||
      (options->backend && simulated != loop->clock.is_virtual)) {
    return -EINVAL;
  }
  loop->io->options = *options;
  if (!options->pool_size) loop->io->options.pool_size = LG_DEFAULT_POOL_SIZE;
  return options->backend ? lg_io_start(loop) : 0;
}

int lg_io_set_pool_size(lg_loop *loop, uint32_t size) {
  int status = size && size <= LG_MAX_POOL_SIZE ? make_state(loop) : -EINVAL;
  if (status) return status;
  if (loop->io->work_pool) return -EBUSY;
  loop->io->options.pool_size = size;
  return 0;
}

uint32_t lg_io_pool_size(const lg_loop *loop) {
  return loop->io ? loop->io->options.pool_size : LG_DEFAULT_POOL_SIZE;
}

int lg_io_describe(lg_loop *loop, lg_io_info *info) {
  int status = loop->io && loop->io->backend ? 0 : lg_io_start(loop);
  if (!status) *info = loop->io->info;
  return status;
}

int64_t lg_wait_ns(lg_loop *loop, int64_t until_ns) {
  if (!until_ns || atomic_load(&loop->mailbox.has_letters)) return 0;
  if (until_ns == LG_NEVER) return LG_MAX_WAIT_NS;
  return later(0, earlier(until_ns - lg_clock_now(&loop->clock), LG_MAX_WAIT_NS - 1));
}

int lg_poll_fds(lg_loop *loop, lg_poll_entry *entries, size_t count, int64_t wait_ns) {
  if (wait_ns) loop->binding.before_wait(loop);
  int ready = lg_poll(entries, count, wait_ns);
  if (wait_ns) loop->binding.after_wait(loop);
  return ready;
}

/* A loop that has done no I/O has only its mailbox to watch, and needs no back end. */
static int sleep_without_backend(lg_loop *loop, int64_t until_ns) {
  if (!until_ns) return 0;
  if (loop->clock.is_virtual) {
    if (until_ns != LG_NEVER) lg_clock_advance(loop, until_ns);
    return 0;
  }
  lg_poll_entry wake = {.fd = lg_mailbox_fd(&loop->mailbox), .wanted = LG_READABLE};
  if (wake.fd < 0) return wake.fd;
  int64_t wait_ns = lg_wait_ns(loop, until_ns);
  if (wait_ns && lg_poll_fds(loop, &wake, 1, wait_ns) > 0) lg_mailbox_drain_fd(&loop->mailbox);
  return 0;
}

int lg_io_poll(lg_loop *loop, int64_t until_ns) {
  lg_io *io = loop->io;
  if (!io || !io->backend) return sleep_without_backend(loop, until_ns);
  size_t holds = loop->holds;
  if (!lg_list_empty(&io->stalled)) lg_listeners_retry(loop);
  lg_streams_submit(loop);
  if (lg_work_may_start(io) && !loop->clock.is_virtual && !lg_work_queue_dispatch(loop))
    until_ns = 0;
  if (!lg_list_empty(&io->stalled)) until_ns = earlier(until_ns, io->retry_ns);
  /* Submitting may have queued a job, or finished the last thing that there was to wait for. */
  if (loop->touched || (holds && !loop->holds)) until_ns = 0;
  /* The byte that a pool woke the loop with may have been taken between two runs. */
  if (lg_pool_has_finished(io->file_pool) || lg_pool_has_finished(io->work_pool)) until_ns = 0;
  int status = io->backend->poll(loop, until_ns);
  lg_pool_deliver(loop, io->file_pool);
  lg_pool_deliver(loop, io->work_pool);
  return status;
}

void lg_io_poll_more(lg_loop *loop) {
  if (loop->io && loop->io->backend == &lg_simulated_backend) lg_arrivals_choose(loop);
}

int64_t lg_io_next_ns(lg_loop *loop) {
  bool simulates = loop->io && loop->io->backend == &lg_simulated_backend && !loop->closed;
  return simulates ? lg_arrivals_next_ns(loop) : LG_NEVER;
}

bool lg_io_by_chance(const lg_loop *loop, const lg_job *job) {
  if (job->flags & LG_JOB_IO) return ((const lg_io_job *)job)->by_chance;
  if (!loop->io || loop->io->backend != &lg_simulated_backend) return false;
  bool is_task = job->queue > LG_QUEUE_MICROTASK;
  return is_task && !lg_list_empty(&lg_simulation_of(loop)->possible);
}

int lg_io_visit(lg_loop *loop, lg_visitor visit, void *state) {
  if (!loop->io) return 0;
  LG_LIST_EACH(link, &loop->io->requests) {
    const lg_request *request = LG_CONTAINER(link, lg_request, link);
    int stop = lg_callback_visit(&request->job.job.callback, visit, state);
    if (stop) return stop;
  }
  LG_LIST_EACH(link, &loop->io->streams) {
    int stop = lg_stream_visit((lg_stream *)link, visit, state);
    if (stop) return stop;
  }
  return 0;
}

/* The kernel may still be using descriptors and buffers. So this cancels every operation, waits
 * for them to end, and only then closes and frees. */
void lg_io_close(lg_loop *loop, bool waits_for_work) {
  lg_io *io = loop->io;
  if (!io || !io->backend || io->closing) return;
  io->closing = true;
  if (!lg_is_forked(loop)) {
    LG_LIST_EACH(link, &io->streams) { lg_stream_stop((lg_stream *)link); }
    LG_LIST_EACH(link, &io->requests) {
      lg_op *op = LG_CONTAINER(link, lg_request, link)->op;
      if (op) lg_op_cancel(loop, op);
    }
  }
  lg_pool_hand_back(NULL, &io->waiting_work);
  lg_pool_stop(loop, &io->file_pool, LG_POOL_WAIT);
  io->backend->close(loop);
  while (!lg_list_empty(&io->streams)) lg_stream_free((lg_stream *)io->streams.next);
  while (!lg_list_empty(&io->requests)) {
    lg_request_free(loop, LG_CONTAINER(io->requests.next, lg_request, link));
  }
  LG_ASSERT(!io->listener_count && !io->reserve_count);
  lg_list_free(&io->small_chunks.list);
  lg_list_free(&io->large_chunks.list);
  while (io->spare_output_count) free(io->spare_outputs[--io->spare_output_count].start);
  lg_pool_stop(loop, &io->work_pool, waits_for_work ? LG_POOL_WAIT_UNLOCKED : LG_POOL_LEAVE);
}

void lg_io_free(lg_loop *loop) {
  if (!loop->io) return;
  lg_simulated_files_free(loop->io->files);
  free(loop->io->scratch);
  free(loop->io);
}
