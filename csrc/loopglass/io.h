/* Files, streams, TCP and the thread pool. Include loopglass.h, which includes this.
 *
 * Callbacks. The input of a file or stream callback is a borrowed lg_io_event, never a value of
 *            the binding. It is valid until the callback returns.
 * Errors.    What the system refuses later comes as event->error; a call returns only what it
 *            knows at once.
 * Lifetimes. The loop owns every stream. Its pointer is good until its LG_IO_CLOSE callback has
 *            returned or the loop is closed. Paths and bytes are copied.
 * On the virtual clock the same calls are simulated, touch no network and write to no disk. */
#ifndef LOOPGLASS_IO_H
#define LOOPGLASS_IO_H

#define LG_DEFAULT_POOL_SIZE 4
#define LG_MAX_POOL_SIZE 1024
/* A stream asks its writer to wait once this many bytes are unsent. */
#define LG_HIGH_WATER_BYTES 65536
/* lg_read_file gives -EFBIG for more. A stream has no limit. */
#define LG_MAX_FILE_BYTES INT32_MAX

/* ---- Back ends ---- */

typedef enum lg_backend_kind {
  LG_BACKEND_AUTO, /* the first of the next three that the system allows */
  LG_BACKEND_IO_URING,
  LG_BACKEND_EPOLL,
  LG_BACKEND_POLL,
  LG_BACKEND_SIMULATED, /* always, and only, on the virtual clock */
} lg_backend_kind;

/* Each is probed, and has a plain path behind it. */
typedef enum lg_ring_feature {
  LG_RING_MULTISHOT_ACCEPT = 1,
  LG_RING_MULTISHOT_RECEIVE = 2,
  LG_RING_BUFFERS = 4,
  LG_RING_DEFER_TASKRUN = 8,
} lg_ring_feature;

/* Zero is the default of each member. */
typedef struct lg_io_options {
  lg_backend_kind backend;
  uint32_t pool_size;
  uint32_t ring_entries;
  uint32_t ring_features_off;
} lg_io_options;

/* Optional, and before any I/O. A back end that is asked for by name starts now, or fails. */
int lg_io_configure(lg_loop *loop, const lg_io_options *options);

/* Changes the number of threads for lg_queue_work. Call it before the first work. */
int lg_io_set_pool_size(lg_loop *loop, uint32_t size);
uint32_t lg_io_pool_size(const lg_loop *loop);

typedef struct lg_io_info {
  lg_backend_kind backend;
  int ring_error; /* why the system refused io_uring, or 0 */
  uint32_t ring_features;
} lg_io_info;

/* Starts the back end, if nothing has needed it yet. */
int lg_io_describe(lg_loop *loop, lg_io_info *info);

/* ---- What a callback is told ---- */

typedef struct lg_stream lg_stream;

typedef enum lg_io_kind {
  LG_IO_OPEN,  /* the connection is made, or the file is open */
  LG_IO_DATA,  /* bytes; on a listener, a connection for lg_stream_accept */
  LG_IO_END,   /* no more data will come */
  LG_IO_DRAIN, /* everything is sent, after lg_stream_write asked to wait */
  LG_IO_ERROR, /* LG_IO_CLOSE follows, except on a listener, which tries again */
  LG_IO_CLOSE, /* in the close phase */
  LG_IO_DONE,  /* a whole-file call has ended, well or not */
} lg_io_kind;

typedef struct lg_stat {
  uint64_t size, inode, device, links;
  int64_t accessed_ns, modified_ns, changed_ns;
  uint32_t mode, user, group;
} lg_stat;

typedef struct lg_io_event {
  lg_io_kind kind;
  int error; /* negative, or 0 */
  const char *bytes;
  size_t size;
  const lg_stat *stat;
  lg_stream *stream;
} lg_io_event;

/* ---- Files ---- */

int lg_read_file(lg_loop *loop, const char *path, lg_callback callback);
int lg_write_file(lg_loop *loop, const char *path, const char *bytes, size_t size, bool append,
                  lg_callback callback);
int lg_stat_file(lg_loop *loop, const char *path, lg_callback callback);

/* ---- Streams. The callback given at the start hears every event. ---- */

typedef enum lg_file_mode { LG_FILE_READ, LG_FILE_WRITE, LG_FILE_APPEND } lg_file_mode;

int lg_stream_file(lg_loop *loop, const char *path, lg_file_mode mode, lg_callback callback,
                   lg_stream **stream);
/* Takes over a connected socket, a pipe or a file, unless it fails. Real clock only. */
int lg_stream_open(lg_loop *loop, int fd, lg_callback callback, lg_stream **stream);
/* Gives one kind of event a callback, and so a label, of its own. */
int lg_stream_on(lg_stream *stream, lg_io_kind kind, lg_callback callback);
/* Small writes are gathered until the loop next polls. Returns 1 if more may follow, 0 if the
 * caller should wait for LG_IO_DRAIN, and -EPIPE once the stream is ended or destroyed. */
int lg_stream_write(lg_stream *stream, const char *bytes, size_t size);
/* Sends now what the system takes without blocking, for instance before long work. If anything is
 * left, LG_IO_DRAIN follows once that has gone. */
int lg_stream_flush(lg_stream *stream);
size_t lg_stream_unsent(const lg_stream *stream);
/* Whether a write or a flush left an LG_IO_DRAIN, or else an LG_IO_ERROR, still to come. */
bool lg_stream_needs_drain(const lg_stream *stream);
/* Ends this side once everything is sent. The stream closes when both sides have ended. */
int lg_stream_end(lg_stream *stream);
/* Closes now. What the system doesn't take at once is dropped. */
int lg_stream_destroy(lg_stream *stream);
/* Holds back LG_IO_DATA and LG_IO_END, and soon the sender too. */
int lg_stream_pause(lg_stream *stream, bool paused);
/* Whether waiting for data keeps the loop alive, as it does at first. */
int lg_stream_set_ref(lg_stream *stream, bool ref);
/* For an LG_IO_DATA callback that would copy the event's bytes. lg_chunk_take copies them to memory
 * of lg_chunk_room bytes, receives what else a busy socket has straight into the rest, and returns
 * the size of the whole. That spares two copies. After a take, the next event's own size may be 0;
 * a take gives 0 only if it fails, or if another reader of the socket came first. */
size_t lg_chunk_room(const lg_io_event *event);
size_t lg_chunk_take(const lg_io_event *event, char *room);
/* Real clock only. The stream still owns it. -1 while it has none. */
int lg_stream_fd(const lg_stream *stream);

/* ---- TCP ---- */

typedef struct lg_address {
  char host[64];
  uint16_t port;
} lg_address;

/* A name is resolved on the thread pool, and each of its addresses is tried in turn. */
int lg_connect(lg_loop *loop, const char *host, uint16_t port, lg_callback callback,
               lg_stream **stream);
/* host is a numeric address, or "localhost" or NULL for 127.0.0.1. Port 0 picks a free one. */
int lg_listen(lg_loop *loop, const char *host, uint16_t port, bool reuse_port, lg_callback callback,
              lg_stream **listener);
/* Takes over a listening socket that other processes may share, unless it fails. */
int lg_listen_on(lg_loop *loop, int fd, lg_callback callback, lg_stream **listener);
/* Inside a listener's LG_IO_DATA callback. A connection that is not accepted there is closed. */
int lg_stream_accept(lg_stream *listener, lg_callback callback, lg_stream **stream);
int lg_stream_address(lg_stream *stream, bool of_peer, lg_address *address);

/* ---- The thread pool ---- */

/* A simulated delay. With high_ms above low_ms, the plan chooses between them. */
typedef struct lg_latency {
  double low_ms, high_ms;
} lg_latency;

/* Called once: on a pool thread, or with `cancelled` if the loop closes first or the call fails. */
typedef void (*lg_work)(void *data, bool cancelled);

/* `done` gets no input. Simulated work runs on the loop's thread, and occupies its place in the
 * pool for what it passes to lg_block plus `duration`, which may be NULL. lg_loop_close waits for
 * work that has started, unless the last run was interrupted. */
int lg_queue_work(lg_loop *loop, lg_work work, void *data, const lg_latency *duration,
                  lg_callback done);
/* For a work function that is costly to enter, as one that takes an interpreter's lock is. If the
 * next work in the real pool has the same function, this ends the present work and gives the next
 * one's data, which the caller must now work on. It gives false every 0.25 ms, so that the caller
 * lets go of its lock. */
bool lg_take_next_work(void **data);
/* For a collector, if `data` holds a reference. Visits the data of this function's work that still
 * waits for the real pool's policy, and so will never start unless the loop runs again. */
int lg_visit_waiting_work(lg_loop *loop, lg_work work, lg_visitor visit, void *state);

/* ---- The simulation. Each of these is -ENOTSUP on the real clock. ---- */

/* A path that was given no contents is read from disk. */
int lg_simulate_file(lg_loop *loop, const char *path, const char *bytes, size_t size);
/* name is a path or "host:port", or NULL for all others. What has no latency completes in the
 * next poll phase, in the order asked, or wherever the plan puts it. */
int lg_simulate_latency(lg_loop *loop, const char *name, lg_latency latency);
/* As lg_simulate_latency, but draw gives the milliseconds of each operation as it starts. Meanwhile
 * the loop refuses all calls with LG_ETHREAD. A time that the clock can't hold counts as 0. */
typedef double (*lg_draw_latency)(lg_loop *loop, void *data);
int lg_simulate_drawn_latency(lg_loop *loop, const char *name, lg_draw_latency draw, void *data);
/* An operation of the caller's own: the callback runs as I/O, with no input. latency and id may
 * be NULL. Operations with the same channel, unless that is 0, complete in order. */
int lg_simulate_io(lg_loop *loop, const lg_latency *latency, uint64_t channel, lg_callback callback,
                   uint64_t *id);
/* Harmless once the callback has started. */
int lg_simulate_cancel(lg_loop *loop, uint64_t id);

typedef struct lg_written_file {
  const struct lg_written_file *next;
  const char *path, *bytes;
  size_t size;
} lg_written_file;

/* The first of the files that the simulation wrote, or NULL. Readable after lg_loop_close. */
const lg_written_file *lg_written_files(const lg_loop *loop);
/* What was given or written for this path, until the loop is next used; NULL if nothing was. */
const lg_written_file *lg_simulated_contents(const lg_loop *loop, const char *path);

/* What a simulation has at a path. LG_NAME_ON_DISK leaves that to the real disk. */
typedef enum lg_name_kind {
  LG_NAME_ON_DISK,
  LG_NAME_FILE,
  LG_NAME_FOLDER,
  LG_NAME_REMOVED
} lg_name_kind;

typedef struct lg_simulated_name {
  const struct lg_simulated_name *first_child,
      *next_sibling; /* those that are not left to the disk */
  const char *path;  /* absolute, with forward slashes */
  int64_t modified_ns;
  lg_name_kind kind;
} lg_simulated_name;

/* NULL if the simulation has never heard of the path. */
const lg_simulated_name *lg_simulated_name_of(const lg_loop *loop, const char *path);
/* These two take effect at once, and apply none of a file system's rules. The first makes the path
 * LG_NAME_FOLDER or LG_NAME_REMOVED. The second fills any gap before `start` with zeros. */
int lg_simulate_name(lg_loop *loop, const char *path, lg_name_kind kind);
int lg_simulate_write(lg_loop *loop, const char *path, size_t start, const char *bytes, size_t size,
                      bool ends_there);

#endif
