/* Peers on the real clock. A socket carries each note, after a header with its kind and size.
 *
 * Sending never waits. What the socket has no room for goes into an overflow file, and a thread
 * sends it on from there, because a worker may compute for minutes after a post. The file starts
 * with the count of all bytes posted. A byte's offset in it is WINDOW_BYTES plus its position among
 * those. So when the socket ends, even because the sender was killed, the receiver finds the rest
 * in the file. The sender writes through a mapped window, which costs no system call. */
#include "platform/platform.h"
#include "workers/peer.h"

#ifdef LG_POSIX
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "io/stream.h"

/* A header is size * KINDS + kind, in this machine's byte order. */
enum { KINDS = 256, CHUNK_BYTES = 65536, WINDOW_BYTES = 1 << 20 };
/* How soon the thread notices that its peer is being released. */
enum { STOP_CHECK_MS = 10 };
/* How soon a process notices that its parent is gone. */
#define ORPHAN_CHECK_NS (100 * LG_NS_PER_MS)

typedef struct socket_peer {
  lg_peer peer;
  int fd, own_file, other_file;

  lg_lock lock; /* for sending, which any thread may do */
  lg_condition changed;
  lg_thread thread;
  off_t posted, sent; /* the bytes between these two are in own_file */
  _Atomic off_t *posted_in_file;
  char *window; /* NULL, or the part of own_file that the next byte goes into */
  bool has_thread, broken;

  lg_stream *stream; /* for receiving; NULL once it has ended */
  off_t received;
  uint64_t header;
  size_t header_bytes, body_bytes; /* so far, of the note that is coming in */
  void *value;                     /* for that note, once its header is whole */
  char *body;                      /* inside the value */
} socket_peer;

/* The thread gets no signals: those are for the program. */
static int start_thread(lg_thread *thread, void *(*run)(void *), void *data) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int status = lg_thread_start(thread, run, data);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return status;
}

/* ---- Sending ---- */

/* How many bytes the socket took, or -1 if it will never take any. */
static ssize_t try_send(int fd, struct iovec *parts, int count) {
  struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
  ssize_t sent = sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
  return sent < 0 && (errno == EAGAIN || errno == EINTR || errno == ENOBUFS) ? 0 : sent;
}

/* Waits for room in the socket, and sends it the file's bytes from `sent` up to `end`, or some. */
static ssize_t send_chunk(socket_peer *self, off_t end) {
  char chunk[CHUNK_BYTES];
  poll(&(struct pollfd){.fd = self->fd, .events = POLLOUT}, 1, STOP_CHECK_MS);
  off_t at = WINDOW_BYTES + self->sent;
  ssize_t size = pread(self->own_file, chunk, earlier(end - self->sent, CHUNK_BYTES), at);
  if (size > 0) size = try_send(self->fd, &(struct iovec){chunk, (size_t)size}, 1);
#ifdef FALLOC_FL_PUNCH_HOLE /* A file that is never empty would otherwise grow for ever. */
  int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
  if (size > at % WINDOW_BYTES) fallocate(self->own_file, mode, WINDOW_BYTES, self->sent);
#endif
  return size;
}

static void close_window(socket_peer *self) {
  if (self->window) munmap(self->window, WINDOW_BYTES);
  self->window = NULL;
}

static void *send_overflow(void *data) {
  socket_peer *self = data;
  lg_lock_acquire(&self->lock);
  while (!self->broken) {
    off_t end = self->posted;
    if (self->sent == end) {
      close_window(self);
      self->broken = ftruncate(self->own_file, WINDOW_BYTES) != 0;
      if (!self->broken) lg_condition_wait(&self->changed, &self->lock);
      continue;
    }
    lg_lock_release(&self->lock);
    ssize_t sent = send_chunk(self, end);
    lg_lock_acquire(&self->lock);
    self->broken |= sent < 0;
    self->sent += later(sent, 0);
  }
  lg_lock_release(&self->lock);
  return NULL;
}

/* Makes the file end with a window at this offset, and maps that. NULL on failure. */
static void *map_window(int file, off_t offset) {
  if (ftruncate(file, offset + WINDOW_BYTES)) return NULL;
  void *window = mmap(NULL, WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  return window == MAP_FAILED ? NULL : window;
}

/* Puts all but the first `skip` bytes of a header and a body into the file. */
static int overflow(socket_peer *self, const struct iovec parts[2], size_t skip) {
  if (!self->posted_in_file && !(self->posted_in_file = map_window(self->own_file, 0)))
    return -errno;
  int status = self->has_thread ? 0 : start_thread(&self->thread, send_overflow, self);
  if (status) return status;
  self->has_thread = true;
  off_t at = self->posted;
  for (const struct iovec *part = parts; part < parts + 2; skip -= part++->iov_len) {
    for (size_t size = 0; skip < part->iov_len; skip += size) {
      off_t inside = at % WINDOW_BYTES;
      if (!self->window) self->window = map_window(self->own_file, WINDOW_BYTES + at - inside);
      if (!self->window) return -errno;
      size = (size_t)earlier((int64_t)(part->iov_len - skip), WINDOW_BYTES - inside);
      memcpy(self->window + inside, (char *)part->iov_base + skip, size);
      if ((at += (off_t)size) % WINDOW_BYTES == 0) close_window(self);
    }
  }
  if (self->sent == self->posted) lg_condition_wake_one(&self->changed);
  *self->posted_in_file = self->posted = at;
  return 0;
}

static int send_note(lg_peer *peer, lg_note_kind kind, const char *bytes, size_t size) {
  if (lg_is_forked(peer->loop)) return LG_EFORKED;
  socket_peer *self = (socket_peer *)peer;
  uint64_t header = ((uint64_t)size * KINDS) + kind;
  struct iovec parts[] = {{&header, sizeof header}, {(char *)bytes, size}};
  lg_lock_acquire(&self->lock);
  off_t end = self->posted + (off_t)(sizeof header + size);
  ssize_t sent = self->broken || self->sent < self->posted ? 0 : try_send(self->fd, parts, 2);
  self->broken |= sent < 0;
  if (sent > 0) {
    self->sent = self->posted += sent;
    close_window(self); /* The next byte may belong in a later one. */
  }
  int status = self->broken || self->posted == end ? 0 : overflow(self, parts, (size_t)sent);
  /* The other end could make no sense of what came after half a note. */
  if (status && sent) shutdown(self->fd, SHUT_RDWR);
  lg_lock_release(&self->lock);
  return status;
}

/* ---- Receiving ---- */

/* Moves bytes to `to` until it has `wanted` of them. Says whether it has. */
static bool fill(char *to, size_t *filled, size_t wanted, struct iovec *from) {
  size_t size = wanted - *filled < from->iov_len ? wanted - *filled : from->iov_len;
  memcpy(to + *filled, from->iov_base, size);
  *filled += size;
  *from = (struct iovec){(char *)from->iov_base + size, from->iov_len - size};
  return *filled == wanted;
}

static int read_notes(socket_peer *self, struct iovec rest) {
  self->received += (off_t)rest.iov_len;
  while (rest.iov_len &&
         fill((char *)&self->header, &self->header_bytes, sizeof self->header, &rest)) {
    size_t size = self->header / KINDS;
    if (self->header % KINDS >= LG_NOTE_KIND_COUNT) return -EPROTO;
    if (!self->value && !(self->value = self->peer.wrap(size, &self->body))) return -ENOMEM;
    if (!fill(self->body, &self->body_bytes, size, &rest)) break;
    void *value = self->value;
    self->value = NULL;
    self->header_bytes = self->body_bytes = 0;
    int status = lg_peer_receive(&self->peer, (lg_note_kind)(self->header % KINDS), value, NULL);
    if (status) return status;
  }
  return 0;
}

static int read_overflow(socket_peer *self) {
  char chunk[CHUNK_BYTES];
  off_t posted = 0;
  int status = pread(self->other_file, &posted, sizeof posted, 0) < 0 ? -errno : 0;
  while (!status && self->received < posted) {
    size_t wanted = (size_t)earlier(posted - self->received, CHUNK_BYTES);
    ssize_t size = pread(self->other_file, chunk, wanted, WINDOW_BYTES + self->received);
    status = size > 0 ? read_notes(self, (struct iovec){chunk, (size_t)size}) : -EIO;
  }
  return status;
}

static lg_result hear(lg_loop *loop, const lg_callback *callback, lg_result input) {
  (void)callback; /* Its members are the binding's values, so none of them can be the peer. */
  const lg_io_event *event = input.value;
  socket_peer *self = NULL;
  LG_LIST_EACH(link, &loop->peers) {
    if (((socket_peer *)link)->stream == event->stream) self = (socket_peer *)link;
  }
  if (!self) return LG_OK(NULL);
  int status = event->error == -ENOMEM ? -ENOMEM : 0;
  if (!status) status = read_notes(self, (struct iovec){(char *)event->bytes, event->size});
  if (!status && event->kind == LG_IO_DATA) return LG_OK(NULL);
  if (status || (status = read_overflow(self))) loop->pending_stop = status;
  self->received = INT64_MAX / 2; /* The file is never read twice. */
  lg_stream_destroy(event->stream);
  status = lg_peer_receive(&self->peer, LG_NOTE_EXIT, NULL, NULL);
  if (status) loop->pending_stop = status;
  /* With no memory for the exit, the stream's close is a second chance. */
  if (!status || event->kind == LG_IO_CLOSE) self->stream = NULL;
  return LG_OK(NULL);
}

/* ---- Opening and closing ---- */

static void disconnect(lg_peer *peer) {
  socket_peer *self = (socket_peer *)peer;
  if (self->stream && !peer->loop->closed) lg_stream_destroy(self->stream);
  /* After a fork, the thread and the connection are the parent's. */
  if (self->has_thread && !lg_is_forked(peer->loop)) {
    lg_lock_acquire(&self->lock);
    self->broken = true;
    lg_condition_wake_one(&self->changed);
    lg_lock_release(&self->lock);
    lg_thread_join(self->thread);
  }
  close_window(self);
  if (self->posted_in_file) munmap((void *)self->posted_in_file, WINDOW_BYTES);
  close(self->fd);
  close(self->own_file);
  close(self->other_file);
  lg_release(peer->loop, self->value);
}

int lg_peer_open(lg_loop *loop, int fd, const int files[2], lg_wrap wrap, lg_peer **peer) {
  static const lg_transport transport = {sizeof(socket_peer), send_note, disconnect};
  int status = loop->clock.is_virtual || !wrap ? -EINVAL : lg_check(loop);
  if (status) return status;
  socket_peer *self = (socket_peer *)lg_peer_new(loop, &transport, wrap);
  if (!self) return -ENOMEM;
  lg_lock_init(&self->lock);
  lg_condition_init(&self->changed);
  self->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  self->own_file = fcntl(files[0], F_DUPFD_CLOEXEC, 0);
  self->other_file = fcntl(files[1], F_DUPFD_CLOEXEC, 0);
  if (self->fd < 0 || self->own_file < 0 || self->other_file < 0) status = -errno;
  if (!status) status = lg_stream_open(loop, fd, (lg_callback){.fn = hear}, &self->stream);
  if (status) {
    lg_peer_release(&self->peer);
    return status;
  }
  lg_stream_hide(self->stream);
  *peer = &self->peer;
  return lg_stream_set_ref(self->stream, false);
}

/* Watching the socket would not do: a process that the parent forked may keep that open. */
static void *watch_parent(void *parent) {
  while (getppid() == (pid_t)(intptr_t)parent) lg_sleep_ns(ORPHAN_CHECK_NS);
  _exit(1);
}

int lg_exit_with_parent(int parent_pid) {
  lg_thread thread;
  int status = start_thread(&thread, watch_parent, (void *)(intptr_t)parent_pid);
  if (!status) lg_thread_detach(thread);
  return status;
}

#else

int lg_peer_open(lg_loop *loop, int fd, const int files[2], lg_wrap wrap, lg_peer **peer) {
  (void)loop, (void)fd, (void)files, (void)wrap, (void)peer;
  return -ENOTSUP;
}

int lg_exit_with_parent(int parent_pid) {
  (void)parent_pid;
  return -ENOTSUP;
}

#endif
