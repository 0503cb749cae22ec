/* The linker reads wrapped.txt, which names each function that is wrapped here. */
#include "faults.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include "io/real/ring.h"

static _Atomic fault_kind spoiled_kind;
static atomic_long calls_to_go;
static atomic_bool lasts, struck;

void faults_begin(fault_kind kind, unsigned nth, bool and_all_after) {
  calls_to_go = nth;
  lasts = and_all_after;
  struck = false;
  spoiled_kind = kind;
}

void faults_end(void) { spoiled_kind = FAULT_NONE; }

bool faults_struck(void) { return struck; }

static bool fails(fault_kind kind, int error) {
  if (kind != spoiled_kind) return false;
  long left = --calls_to_go;
  if (left > 0 || (left < 0 && !lasts)) return false;
  struck = true;
  errno = error;
  return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */
#define WRAP(name, type, parameters) \
  type __real_##name parameters;     \
  type __wrap_##name parameters
#define WRAP_MEMORY(name, parameters, arguments)                         \
  WRAP(name, void *, parameters) {                                       \
    return fails(FAULT_MEMORY, ENOMEM) ? NULL : __real_##name arguments; \
  }

WRAP_MEMORY(malloc, (size_t size), (size))
WRAP_MEMORY(calloc, (size_t count, size_t size), (count, size))
WRAP_MEMORY(realloc, (void *old, size_t size), (old, size))
WRAP_MEMORY(strdup, (const char *text), (text))

void *sure_memory(size_t size) {
  void *memory = __real_calloc(1, size + !size);
  if (!memory) abort();
  return memory;
}

WRAP(mmap, void *, (void *at, size_t size, int access, int flags, int fd, off_t offset)) {
  return fails(FAULT_MEMORY, ENOMEM) ? MAP_FAILED
                                     : __real_mmap(at, size, access, flags, fd, offset);
}

WRAP(pthread_create, int,
     (pthread_t * id, const pthread_attr_t *how, void *(*fn)(void *), void *data)) {
  return fails(FAULT_MEMORY, ENOMEM) ? EAGAIN : __real_pthread_create(id, how, fn, data);
}

/* ---- System calls ---- */

#define WRAP_SYSTEM(name, error, parameters, arguments) \
  WRAP(name, int, parameters) { return fails(FAULT_SYSTEM, error) ? -1 : __real_##name arguments; }

WRAP_SYSTEM(open, EMFILE, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP_SYSTEM(pipe, EMFILE, (int *ends), (ends))
WRAP_SYSTEM(socket, EMFILE, (int family, int type, int protocol), (family, type, protocol))
WRAP_SYSTEM(accept4, EMFILE, (int fd, void *from, void *size, int flags), (fd, from, size, flags))
WRAP_SYSTEM(epoll_create1, EMFILE, (int flags), (flags))
WRAP_SYSTEM(fstat, EIO, (int fd, void *status), (fd, status))
WRAP_SYSTEM(stat, EIO, (const char *path, void *status), (path, status))
WRAP_SYSTEM(bind, ENOBUFS, (int fd, const void *to, unsigned size), (fd, to, size))
WRAP_SYSTEM(connect, ENOBUFS, (int fd, const void *to, unsigned size), (fd, to, size))
WRAP_SYSTEM(listen, ENOBUFS, (int fd, int backlog), (fd, backlog))
WRAP_SYSTEM(epoll_wait, EIO, (int fd, void *events, int most, int ms), (fd, events, most, ms))
WRAP_SYSTEM(ppoll, EIO, (void *fds, size_t count, void *wait, void *mask), (fds, count, wait, mask))

WRAP(epoll_ctl, int, (int epoll, int action, int fd, struct epoll_event *event)) {
  if (action == EPOLL_CTL_ADD && fails(FAULT_SYSTEM, ENOSPC)) return -1;
  return __real_epoll_ctl(epoll, action, fd, event);
}

/* The bytes that wake a loop are few, and their pipe can't fail. */
enum { MAX_WAKE_BYTES = 64 };

static size_t part_of(size_t size) { return 1 + (size - 1) / (2 + size % 5); }

/* False if the transfer is to fail, as errno says. A file is always ready. */
static bool transfers(size_t *size, bool is_socket) {
  static atomic_uint spoiled;
  if (*size <= MAX_WAKE_BYTES) return true;
  if (fails(FAULT_SYSTEM, EIO)) return false;
  if (!fails(FAULT_SHORT, EINTR)) return true;
  *size = part_of(*size);
  unsigned way = spoiled++ % 4;
  if (way == 1 && is_socket) errno = EAGAIN;
  return way > 1;
}

WRAP(read, ssize_t, (int fd, void *bytes, size_t size)) {
  return transfers(&size, false) ? __real_read(fd, bytes, size) : -1;
}

WRAP(write, ssize_t, (int fd, const void *bytes, size_t size)) {
  return transfers(&size, false) ? __real_write(fd, bytes, size) : -1;
}

WRAP(recv, ssize_t, (int fd, void *bytes, size_t size, int flags)) {
  return transfers(&size, true) ? __real_recv(fd, bytes, size, flags) : -1;
}

WRAP(send, ssize_t, (int fd, const void *bytes, size_t size, int flags)) {
  return transfers(&size, true) ? __real_send(fd, bytes, size, flags) : -1;
}

/* ---- The ring. An entry is spoiled once it is filled in, before the kernel sees it. ---- */

static _Thread_local lg_sqe *newest_entry;

static void spoil_newest_entry(void) {
  lg_sqe *sqe = newest_entry;
  newest_entry = NULL;
  bool is_operation = sqe && sqe->user_data > MAX_WAKE_BYTES;
  if (!is_operation) return;
  /* Linux 5.19 would take this for a receive of no bytes, and we would take that for the end. */
  if (sqe->opcode == RING_OP_RECV && !sqe->op_options && !sqe->size) abort();
  if (fails(FAULT_SYSTEM, 0)) sqe->fd = -1;
  if (sqe->size > MAX_WAKE_BYTES && fails(FAULT_SHORT, 0)) sqe->size = (uint32_t)part_of(sqe->size);
}

WRAP(lg_ring_sqe, lg_sqe *, (lg_ring * ring)) {
  spoil_newest_entry();
  return newest_entry = __real_lg_ring_sqe(ring);
}

WRAP(lg_ring_enter, int, (lg_ring * ring, int64_t wait_ns)) {
  spoil_newest_entry();
  return __real_lg_ring_enter(ring, wait_ns);
}

WRAP(lg_ring_close, void, (lg_ring * ring)) {
  newest_entry = NULL;
  __real_lg_ring_close(ring);
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
