#include "io/real/ring.h"

#ifdef LG_LINUX
#include <sys/mman.h>
#include <unistd.h>

#include "io/backend.h"

enum {
  CALL_SETUP = 425,
  CALL_ENTER = 426,
  CALL_REGISTER = 427,

  SETUP_CQSIZE = 1 << 3,
  SETUP_CLAMP = 1 << 4,
  SETUP_COOP_TASKRUN = 1 << 8,
  SETUP_TASKRUN_FLAG = 1 << 9,
  SETUP_SINGLE_ISSUER = 1 << 12,
  SETUP_DEFER_TASKRUN = 1 << 13,
  FEATURE_EXT_ARG = 1 << 8, /* Linux 5.11, which has all else that is not probed for */
  SQ_CQ_OVERFLOW = 1 << 1,
  SQ_TASKRUN = 1 << 2,
  ENTER_GETEVENTS = 1 << 0,
  ENTER_EXT_ARG = 1 << 3,
  REGISTER_BUFFER_RING = 22,
  SQES_OFFSET = 0x10000000,

  CQES_PER_SQE = 8,
  MAX_BUFFERS = 128,
  /* The extra cache lines keep the starts of the buffers out of one cache set. */
  BUFFER_STRIDE = LG_CHUNK_BYTES + 1088,
  BUFFER_TABLE_BYTES = 4096,
};

typedef struct parameters {
  uint32_t sq_entries, cq_entries, flags, thread_cpu, thread_idle, features, unused[4];
  struct {
    uint32_t head, tail, mask, entries, flags, dropped, array, unused[3];
  } sq;
  struct {
    uint32_t head, tail, mask, entries, overflow, cqes, flags, unused[3];
  } cq;
} parameters;

typedef struct lg_ring_buffer {
  uint64_t address;
  uint32_t size;
  uint16_t id;
  _Atomic uint16_t tail; /* of the whole ring, in its first entry */
} ring_buffer;

static int set_up(uint32_t entries, uint32_t flags, parameters *given) {
  *given = (parameters){.flags = flags | SETUP_CQSIZE | SETUP_CLAMP,
                        .cq_entries = entries * CQES_PER_SQE};
  long fd = syscall(CALL_SETUP, entries, given);
  return fd < 0 ? -errno : (int)fd;
}

static void *map(int fd, size_t size, off_t offset) {
  int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED | MAP_POPULATE;
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, offset);
  return memory == MAP_FAILED ? NULL : memory;
}

static int map_queues(lg_ring *ring, const parameters *given) {
  size_t sq_end = given->sq.array + given->sq_entries * sizeof(uint32_t);
  size_t cq_end = given->cq.cqes + given->cq_entries * sizeof(lg_cqe);
  ring->sq_size = given->sq_entries;
  ring->cq_size = given->cq_entries;
  ring->memory_size = sq_end > cq_end ? sq_end : cq_end;
  char *memory = ring->memory = map(ring->fd, ring->memory_size, 0);
  ring->sqes = map(ring->fd, ring->sq_size * sizeof(lg_sqe), SQES_OFFSET);
  if (!memory || !ring->sqes) return -ENOMEM;
  ring->sq_head = (void *)(memory + given->sq.head);
  ring->sq_tail = (void *)(memory + given->sq.tail);
  ring->sq_flags = (void *)(memory + given->sq.flags);
  ring->cq_head = (void *)(memory + given->cq.head);
  ring->cq_tail = (void *)(memory + given->cq.tail);
  ring->cqes = (void *)(memory + given->cq.cqes);
  uint32_t *order = (void *)(memory + given->sq.array);
  for (uint32_t i = 0; i < ring->sq_size; i++) order[i] = i;
  return 0;
}

int lg_ring_open(lg_ring *ring, uint32_t entries, bool may_defer) {
  const uint32_t deferring = SETUP_SINGLE_ISSUER | SETUP_DEFER_TASKRUN | SETUP_TASKRUN_FLAG;
  parameters given;
  int fd = may_defer ? set_up(entries, deferring, &given) : -EINVAL;
  *ring = (lg_ring){.defers = fd >= 0};
  /* The next best doesn't interrupt the thread for each completion. */
  if (fd == -EINVAL) fd = set_up(entries, SETUP_COOP_TASKRUN | SETUP_TASKRUN_FLAG, &given);
  if (fd == -EINVAL) fd = set_up(entries, 0, &given);
  if (fd < 0) return fd;
  ring->fd = fd;
  int status = given.features & FEATURE_EXT_ARG ? map_queues(ring, &given) : -ENOTSUP;
  if (!status) status = lg_ring_enter(ring, 0); /* A sandbox may allow only the setup. */
  if (status) lg_ring_close(ring);
  return status;
}

/* A tiny ring gets few buffers too, so that tests run out of them. */
static uint32_t buffer_count(const lg_ring *ring) {
  return ring->sq_size < MAX_BUFFERS ? ring->sq_size : MAX_BUFFERS;
}

static size_t buffers_size(const lg_ring *ring) {
  return BUFFER_TABLE_BYTES + (size_t)buffer_count(ring) * BUFFER_STRIDE;
}

void lg_ring_close(lg_ring *ring) {
  if (ring->memory) munmap(ring->memory, ring->memory_size);
  if (ring->sqes) munmap(ring->sqes, ring->sq_size * sizeof(lg_sqe));
  close(ring->fd);
  if (ring->buffers) munmap(ring->buffers, buffers_size(ring));
}

static uint32_t unsubmitted(const lg_ring *ring) {
  return ring->next_sqe - atomic_load_explicit(ring->sq_head, memory_order_acquire);
}

static int enter(lg_ring *ring, uint32_t flags, int64_t wait_ns) {
  int64_t timeout[2] = {wait_ns / LG_NS_PER_SECOND, wait_ns % LG_NS_PER_SECOND};
  /* Setting the kernel's timer is a thirtieth of the cost of a small echo. */
  bool is_timed = wait_ns && wait_ns < LG_MAX_WAIT_NS;
  uint64_t argument[3] = {0, 0, is_timed ? (uintptr_t)timeout : 0};
  atomic_store_explicit(ring->sq_tail, ring->next_sqe, memory_order_release);
  long result = syscall(CALL_ENTER, ring->fd, unsubmitted(ring), wait_ns != 0,
                        flags | ENTER_EXT_ARG, argument, sizeof argument);
  /* EBUSY and EAGAIN ask us to take completions first, which the caller does next. */
  bool is_fine =
      result >= 0 || errno == ETIME || errno == EINTR || errno == EBUSY || errno == EAGAIN;
  return is_fine ? 0 : -errno;
}

int lg_ring_enter(lg_ring *ring, int64_t wait_ns) { return enter(ring, ENTER_GETEVENTS, wait_ns); }

bool lg_ring_has_work(const lg_ring *ring) {
  uint32_t flags = atomic_load_explicit(ring->sq_flags, memory_order_relaxed);
  return unsubmitted(ring) || (flags & (SQ_CQ_OVERFLOW | SQ_TASKRUN));
}

lg_sqe *lg_ring_sqe(lg_ring *ring) {
  if (unsubmitted(ring) == ring->sq_size) enter(ring, 0, 0);
  if (unsubmitted(ring) == ring->sq_size) return NULL;
  lg_sqe *sqe = &ring->sqes[ring->next_sqe++ & (ring->sq_size - 1)];
  *sqe = (lg_sqe){0};
  return sqe;
}

char *lg_ring_buffer(const lg_ring *ring, uint16_t id) {
  return (char *)ring->buffers + BUFFER_TABLE_BYTES + (size_t)id * BUFFER_STRIDE;
}

void lg_ring_return_buffer(lg_ring *ring, uint16_t id) {
  ring_buffer *entry = &ring->buffers[ring->buffer_tail++ & (buffer_count(ring) - 1)];
  entry->address = (uintptr_t)lg_ring_buffer(ring, id);
  entry->size = LG_CHUNK_BYTES;
  entry->id = id;
  atomic_store_explicit(&ring->buffers->tail, ring->buffer_tail, memory_order_release);
}

int lg_ring_add_buffers(lg_ring *ring) {
  void *memory = map(-1, buffers_size(ring), 0);
  if (!memory) return -ENOMEM;
  struct {
    uint64_t address;
    uint32_t entries, group_and_flags;
    uint64_t unused[3];
  } request = {.address = (uintptr_t)memory, .entries = buffer_count(ring)};
  if (syscall(CALL_REGISTER, ring->fd, REGISTER_BUFFER_RING, &request, 1)) {
    int error = errno;
    munmap(memory, buffers_size(ring));
    return -error;
  }
  ring->buffers = memory;
  for (uint32_t id = 0; id < request.entries; id++) lg_ring_return_buffer(ring, (uint16_t)id);
  return 0;
}
#endif
