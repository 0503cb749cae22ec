/* io_uring through its three system calls. A ring is two queues that the kernel shares with us: we
 * put submission entries (SQEs) in one, and it puts completion entries (CQEs) in the other. Its
 * interface is spelled out here, because the headers at build time may be old or missing. */
#ifndef LG_RING_H
#define LG_RING_H

#include <stdatomic.h>

#include "platform/system.h"

enum {
  RING_OP_POLL_ADD = 6,
  RING_OP_ACCEPT = 13,
  RING_OP_ASYNC_CANCEL = 14,
  RING_OP_OPENAT = 18,
  RING_OP_READ = 22,
  RING_OP_SEND = 26,
  RING_OP_RECV = 27,

  RING_SQE_BUFFER_SELECT = 1 << 5,
  RING_ACCEPT_MULTISHOT = 1 << 0,
  RING_RECV_MULTISHOT = 1 << 1,
  RING_CQE_BUFFER = 1 << 0,
  RING_CQE_MORE = 1 << 1,
  RING_CQE_BUFFER_SHIFT = 16,
};

typedef struct lg_sqe {
  uint8_t opcode, flags;
  uint16_t op_options;
  int32_t fd;
  uint64_t offset, address;
  uint32_t size, op_flags;
  uint64_t user_data;
  uint64_t unused[3];
} lg_sqe;

typedef struct lg_cqe {
  uint64_t user_data;
  int32_t result;
  uint32_t flags;
} lg_cqe;

typedef struct lg_ring {
  int fd;
  bool defers; /* completions are made only inside lg_ring_enter, by the thread that opened it */
  void *memory;
  size_t memory_size;
  _Atomic uint32_t *sq_head, *sq_tail, *sq_flags, *cq_head, *cq_tail;
  lg_sqe *sqes;
  lg_cqe *cqes;
  uint32_t sq_size, cq_size, next_sqe;
  struct lg_ring_buffer *buffers; /* NULL without a buffer ring */
  uint16_t buffer_tail;
} lg_ring;

int lg_ring_open(lg_ring *ring, uint32_t entries, bool may_defer);
/* This doesn't wait for the operations that are in flight. */
void lg_ring_close(lg_ring *ring);
/* Returns a zeroed entry, or NULL if the queue is full even after submitting it. */
lg_sqe *lg_ring_sqe(lg_ring *ring);
/* Whether lg_ring_enter has anything to do besides waiting. */
bool lg_ring_has_work(const lg_ring *ring);
/* Submits, then waits up to wait_ns for a completion; for LG_MAX_WAIT_NS, without limit. */
int lg_ring_enter(lg_ring *ring, int64_t wait_ns);

static inline uint32_t lg_ring_completions(const lg_ring *ring) {
  return atomic_load_explicit(ring->cq_tail, memory_order_acquire) -
         atomic_load_explicit(ring->cq_head, memory_order_relaxed);
}

static inline lg_cqe lg_ring_take(lg_ring *ring) {
  uint32_t head = atomic_load_explicit(ring->cq_head, memory_order_relaxed);
  lg_cqe cqe = ring->cqes[head & (ring->cq_size - 1)];
  atomic_store_explicit(ring->cq_head, head + 1, memory_order_release);
  return cqe;
}

/* Gives the kernel buffers to receive into, so that an idle connection needs none of its own. */
int lg_ring_add_buffers(lg_ring *ring);
char *lg_ring_buffer(const lg_ring *ring, uint16_t id);
void lg_ring_return_buffer(lg_ring *ring, uint16_t id);

#endif
