/* The I/O state of a loop, made when it is first needed. */
#ifndef LG_IO_STATE_H
#define LG_IO_STATE_H

#include "core/host.h"
#include "io/backend.h"
#include "io/io.h"

#define LG_CONTAINER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

enum { LG_RESERVE_SIZE = 8, LG_MAX_SPARES = 128 };

typedef struct lg_bytes {
  char *start;
  size_t size, capacity;
} lg_bytes;

typedef struct lg_spare_chunks {
  lg_link list;
  size_t count;
} lg_spare_chunks;

typedef struct lg_io {
  lg_io_options options;
  lg_io_info info;
  const lg_backend *backend; /* NULL until started */
  void *backend_state;
  /* Files have threads of their own, so that they never wait behind the user's work. */
  lg_pool *work_pool, *file_pool;
  lg_link waiting_work;  /* see work_queue.h */
  uint32_t busy_threads; /* how many threads, real or simulated, have work from there */
  lg_link requests, streams;
  lg_link changed; /* streams that may have something to submit */
  char *scratch;   /* LG_CHUNK_BYTES, for reads that bring no buffer */
  bool by_chance;  /* what is being delivered now could as well have come at another point */
  bool closing;
  /* Memory is kept for the next turn's messages, since malloc is slow from 1 KiB on. */
  lg_spare_chunks small_chunks, large_chunks;
  lg_bytes spare_outputs[LG_MAX_SPARES];
  size_t spare_output_count;
  lg_link stalled;              /* listeners that can't accept for now */
  int64_t retry_ns;             /* when they try again */
  int reserve[LG_RESERVE_SIZE]; /* descriptors; listener.c says what for */
  size_t reserve_count, listener_count;
  struct lg_simulated_files *files;
} lg_io;

/* Checks the caller and starts the back end. */
int lg_io_start(lg_loop *loop);

/* Readies a job that is in no list. It borrows the callback from its request or stream. */
static inline void lg_io_job_reset(lg_loop *loop, lg_io_job *job, const lg_callback *callback,
                                   uint32_t site) {
  LG_ASSERT(!job->job.link.next);
  job->job = (lg_job){.callback = *callback,
                      .id = LG_NO_ID,
                      .site = site,
                      .role = LG_ROLE_CALL,
                      .flags = LG_JOB_IO,
                      .host_state = loop->inherited};
  job->by_chance = false;
}

static inline void lg_io_job_deliver(lg_loop *loop, lg_io_job *job) {
  job->by_chance = loop->io->by_chance;
  loop->host->deliver(loop, &job->job);
}

/* A request is a call, such as lg_read_file, whose callback runs once. It keeps the loop alive
 * until it is complete, which means that its job has been handed to the host. */
typedef struct lg_request {
  lg_io_job job;
  lg_link link;
  lg_io_event event;          /* the callback's input, if its kind is LG_IO_DONE */
  lg_op *op;                  /* or NULL */
  char *buffer;               /* freed with the request */
  struct lg_arrival *arrival; /* of lg_simulate_io, until it has come */
  uint64_t arrival_id;        /* by which lg_simulate_cancel finds it */
} lg_request;

/* Allocates `size` bytes that begin with a request. It takes the callback, even on failure. */
int lg_request_new(lg_loop *loop, size_t size, const lg_callback *callback, lg_request **request);
void lg_request_complete(lg_loop *loop, lg_request *request);
/* Frees a request that is not complete, and returns `status`. */
int lg_request_drop(lg_loop *loop, lg_request *request, int status);
void lg_request_free(lg_loop *loop, lg_request *request);

#endif
