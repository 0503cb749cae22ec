/* The io_uring back end. Where the ring can't do an operation itself, it waits for the descriptor
 * to be ready, and a plain call follows. Writing files and stat go to our pool: the ring would hand
 * them to threads too, but once for each step of a series. */
#include "io/real/ring.h"
#include "io/real/system.h"

#ifdef LG_LINUX
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

enum {
  DEFAULT_ENTRIES = 256,
  MAX_OPEN_FILES = 64,           /* so that reading any number of files needs few descriptors */
  MAX_FILE_READ_BYTES = 1 << 20, /* the ring copies what is cached on the loop's own thread */
  /* An entry's user_data is the address of its operation, or one of these. */
  TAG_IGNORED = 0,
  TAG_WAKE = 1,
};
#define MAX_DRAIN_WAIT_NS (5 * LG_NS_PER_SECOND)

/* The values of lg_op.ring_mode. */
enum {
  SINGLE,    /* the ring will give one result */
  MULTISHOT, /* it will give one for each client or chunk, until it is cancelled */
  POLLING,   /* it will only say that the descriptor is ready */
  HELD_BACK, /* it has not been asked yet, because too many files are open */
};

typedef struct uring {
  lg_ring ring;
  lg_link in_flight, held_back; /* operations */
  size_t open_files;
  bool short_of_descriptors; /* so files are opened one at a time */
  bool watches_mailbox, tried_buffers;
} uring;

static uring *uring_of(const lg_loop *loop) { return loop->io->backend_state; }

static bool has_feature(const lg_loop *loop, lg_ring_feature feature) {
  return loop->io->info.ring_features & feature;
}

static void drop_features(lg_loop *loop, uint32_t features) {
  loop->io->info.ring_features &= ~features;
}

static int open_uring(lg_loop *loop) {
  lg_io *io = loop->io;
  uring *self = calloc(1, sizeof *self);
  if (!self) return -ENOMEM;
  uint32_t off = io->options.ring_features_off;
  uint32_t entries = io->options.ring_entries ? io->options.ring_entries : DEFAULT_ENTRIES;
  int status = lg_ring_open(&self->ring, entries, !(off & LG_RING_DEFER_TASKRUN));
  if (status) {
    free(self);
    return status;
  }
  lg_list_init(&self->in_flight);
  lg_list_init(&self->held_back);
  io->backend_state = self;
  io->info.ring_features = LG_RING_MULTISHOT_ACCEPT | LG_RING_MULTISHOT_RECEIVE | LG_RING_BUFFERS |
                           (self->ring.defers ? LG_RING_DEFER_TASKRUN : 0);
  drop_features(loop, off);
  return 0;
}

static bool has_buffers(lg_loop *loop) {
  uring *self = uring_of(loop);
  if (self->tried_buffers) return self->ring.buffers;
  self->tried_buffers = true;
  if (!has_feature(loop, LG_RING_BUFFERS) || lg_ring_add_buffers(&self->ring)) {
    drop_features(loop, LG_RING_BUFFERS | LG_RING_MULTISHOT_RECEIVE);
  }
  return self->ring.buffers;
}

static void prepare_poll(lg_sqe *sqe, uint32_t events) {
  const int half_word_bits = 16;
  sqe->opcode = RING_OP_POLL_ADD;
  sqe->op_flags = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? events << half_word_bits : events;
}

static void prepare_transfer(lg_sqe *sqe, const lg_op *op, uint8_t opcode) {
  sqe->opcode = opcode;
  sqe->address = (uintptr_t)op->bytes;
  sqe->size = (uint32_t)lg_transfer_size(op->size);
}

/* Returns the operation's ring_mode. */
static uint8_t prepare(lg_loop *loop, lg_sqe *sqe, const lg_op *op, bool polls) {
  bool multishot = false;
  sqe->fd = op->fd;
  if (polls) {
    uint32_t events = lg_op_writes(op) ? LG_WRITABLE : LG_READABLE;
    prepare_poll(sqe, op->may_skip ? events | POLLRDHUP : events);
    return POLLING;
  }
  if (op->kind == LG_OP_OPEN) {
    *sqe = (lg_sqe){.opcode = RING_OP_OPENAT,
                    .fd = AT_FDCWD,
                    .address = (uintptr_t)op->path,
                    .op_flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY};
  } else if (op->medium == LG_MEDIUM_FILE) {
    prepare_transfer(sqe, op, RING_OP_READ);
    sqe->offset = UINT64_MAX; /* the file's own position */
  } else if (op->kind == LG_OP_WRITE) {
    prepare_transfer(sqe, op, RING_OP_SEND);
    sqe->op_flags = MSG_NOSIGNAL;
  } else if (op->kind == LG_OP_ACCEPT) {
    multishot = has_feature(loop, LG_RING_MULTISHOT_ACCEPT);
    sqe->opcode = RING_OP_ACCEPT;
    sqe->op_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;
    sqe->op_options = multishot ? RING_ACCEPT_MULTISHOT : 0;
  } else {
    multishot = has_feature(loop, LG_RING_MULTISHOT_RECEIVE);
    sqe->opcode = RING_OP_RECV;
    sqe->flags = RING_SQE_BUFFER_SELECT;
    sqe->op_options = multishot ? RING_RECV_MULTISHOT : 0;
    /* A multishot receive must give no size. On Linux 5.19, any other that gives none reads no
     * bytes, which looks like the end of the stream. */
    sqe->size = multishot ? 0 : LG_CHUNK_BYTES;
  }
  return multishot ? MULTISHOT : SINGLE;
}

static bool must_poll(lg_loop *loop, const lg_op *op) {
  if (op->medium != LG_MEDIUM_SOCKET) return op->medium == LG_MEDIUM_PIPE;
  if (op->kind == LG_OP_READ) return op->size || !has_buffers(loop);
  return op->kind == LG_OP_CONNECT || op->accepts_one;
}

static bool counts_as_open_file(const lg_op *op) {
  return op->advance && op->medium == LG_MEDIUM_FILE;
}

static int push(lg_loop *loop, lg_op *op, bool polls) {
  uring *self = uring_of(loop);
  lg_sqe *sqe = lg_ring_sqe(&self->ring);
  if (!sqe) return -ENOBUFS;
  op->ring_mode = prepare(loop, sqe, op, polls);
  sqe->user_data = (uintptr_t)op;
  lg_list_push(&self->in_flight, &op->item.link);
  self->open_files += counts_as_open_file(op);
  return 0;
}

static void hold_back(uring *self, lg_op *op) {
  op->ring_mode = HELD_BACK;
  lg_list_push(&self->held_back, &op->item.link);
}

static int submit(lg_loop *loop, lg_op *op) {
  bool opens = op->kind == LG_OP_OPEN && op->file_mode == LG_FILE_READ;
  bool reads = op->kind == LG_OP_READ && op->size <= MAX_FILE_READ_BYTES;
  if (op->medium == LG_MEDIUM_FILE && !opens && !reads) return lg_op_submit_to_pool(loop, op);
  if (!opens || !op->advance) return push(loop, op, must_poll(loop, op));
  hold_back(uring_of(loop), op);
  return 0;
}

static void cancel(lg_loop *loop, lg_op *op) {
  if (op->ring_mode == HELD_BACK) {
    lg_list_remove(&op->item.link);
    op->active = false;
    return;
  }
  lg_sqe *sqe = lg_ring_sqe(&uring_of(loop)->ring);
  if (sqe) {
    *sqe = (lg_sqe){
        .opcode = RING_OP_ASYNC_CANCEL, .address = (uintptr_t)op, .user_data = TAG_IGNORED};
  } else {
    atomic_store(&op->cancelled, false); /* The caller may then ask again. */
  }
}

static void push_again(lg_loop *loop, lg_op *op, bool polls) {
  int status = push(loop, op, polls);
  if (status) lg_op_finish(loop, op, status);
}

/* Some results only mean that the operation must be done another way. Says whether this one did. */
static bool retry(lg_loop *loop, lg_op *op, int result) {
  uring *self = uring_of(loop);
  if (result == -EINVAL && op->ring_mode == MULTISHOT) {
    bool accepts = op->kind == LG_OP_ACCEPT;
    drop_features(loop, accepts ? LG_RING_MULTISHOT_ACCEPT : LG_RING_MULTISHOT_RECEIVE);
    push_again(loop, op, false);
  } else if (result == -EMFILE && counts_as_open_file(op) && !op->opened_alone) {
    self->short_of_descriptors = true;
    hold_back(self, op);
  } else if (result != -EAGAIN && result != -EINTR) {
    return false;
  } else if (op->medium != LG_MEDIUM_FILE) {
    push_again(loop, op, op->ring_mode == POLLING || result == -EAGAIN);
  } else if ((result = lg_op_submit_to_pool(loop, op))) {
    lg_op_finish(loop, op, result);
  }
  return true;
}

static void end_op(lg_loop *loop, lg_op *op, int result) {
  lg_list_remove(&op->item.link);
  LG_ASSERT(op->active && uring_of(loop)->open_files >= counts_as_open_file(op));
  uring_of(loop)->open_files -= counts_as_open_file(op);
  bool cancelled = atomic_load_explicit(&op->cancelled, memory_order_relaxed);
  /* A read that found the ring out of buffers has data waiting, so a plain call fetches it. Asking
   * the ring again would fail again, for each of thousands of connections. */
  bool is_ready =
      op->ring_mode == POLLING ? result >= 0 : result == -ENOBUFS && op->kind == LG_OP_READ;
  if (is_ready && cancelled) {
    result = -ECANCELED;
  } else if (is_ready) {
    bool has_only_bytes = result > 0 && !(result & (POLLRDHUP | POLLHUP | POLLERR | POLLNVAL));
    result = op->may_skip && has_only_bytes ? LG_OP_SKIPPED : lg_real_system.attempt(loop, op);
  }
  if (result < 0 && !cancelled && retry(loop, op, result)) return;
  if (cancelled && (result == -EAGAIN || result == -EINTR)) result = -ECANCELED;
  lg_op_finish(loop, op, op->kind == LG_OP_OPEN ? lg_op_opened(op, result) : result);
}

static void complete(lg_loop *loop, lg_cqe cqe) {
  uring *self = uring_of(loop);
  if (cqe.user_data == TAG_IGNORED) return;
  if (cqe.user_data == TAG_WAKE) {
    self->watches_mailbox = false;
    lg_mailbox_drain_fd(&loop->mailbox);
    return;
  }
  lg_op *op = (lg_op *)(uintptr_t)cqe.user_data; /* NOLINT(performance-no-int-to-ptr) */
  uint16_t buffer = (uint16_t)(cqe.flags >> RING_CQE_BUFFER_SHIFT);
  if (cqe.flags & RING_CQE_BUFFER) op->bytes = lg_ring_buffer(&self->ring, buffer);
  if (loop->io->closing && op->kind == LG_OP_ACCEPT && op->ring_mode != POLLING &&
      cqe.result >= 0) {
    lg_fd_close(cqe.result);
  }
  if (!(cqe.flags & RING_CQE_MORE)) {
    end_op(loop, op, cqe.result);
  } else if (!loop->io->closing) {
    op->result = cqe.result;
    op->done(loop, op);
  }
  if (cqe.flags & RING_CQE_BUFFER) lg_ring_return_buffer(&self->ring, buffer);
}

/* Takes only what is there now, so that a busy peer can't keep the loop here. */
static uint32_t take_completions(lg_loop *loop) {
  lg_ring *ring = &uring_of(loop)->ring;
  uint32_t count = lg_ring_completions(ring);
  for (uint32_t i = 0; i < count; i++) complete(loop, lg_ring_take(ring));
  return count;
}

static void start_files(lg_loop *loop) {
  uring *self = uring_of(loop);
  if (lg_list_empty(&self->held_back)) self->short_of_descriptors = false;
  size_t limit = self->short_of_descriptors ? 1 : MAX_OPEN_FILES;
  while (self->open_files < limit && !lg_list_empty(&self->held_back)) {
    lg_op *op = (lg_op *)lg_list_pop(&self->held_back);
    op->opened_alone = self->short_of_descriptors;
    push_again(loop, op, false);
  }
}

static void watch_mailbox(lg_loop *loop) {
  uring *self = uring_of(loop);
  lg_sqe *sqe = self->watches_mailbox ? NULL : lg_ring_sqe(&self->ring);
  if (!sqe) return;
  prepare_poll(sqe, LG_READABLE);
  sqe->fd = loop->mailbox.read_fd;
  sqe->user_data = TAG_WAKE;
  self->watches_mailbox = true;
}

static int poll_ring(lg_loop *loop, int64_t until_ns) {
  uring *self = uring_of(loop);
  start_files(loop);
  if (until_ns) watch_mailbox(loop);
  bool may_sleep = self->watches_mailbox && !loop->touched && !lg_ring_completions(&self->ring);
  int64_t wait_ns = may_sleep ? lg_wait_ns(loop, until_ns) : 0;
  int status = 0;
  if (wait_ns) loop->binding.before_wait(loop);
  if (wait_ns || lg_ring_has_work(&self->ring)) status = lg_ring_enter(&self->ring, wait_ns);
  if (wait_ns) loop->binding.after_wait(loop);
  take_completions(loop);
  return status;
}

/* Closing the ring doesn't wait for its operations, so this does. It can't in a forked child,
 * where they are the parent's, nor on another thread if the ring defers. But such a ring touches
 * a socket's memory only when its own thread enters it, which will never happen again. */
static void close_uring(lg_loop *loop) {
  uring *self = uring_of(loop);
  bool forked = lg_is_forked(loop);
  int64_t give_up_ns = lg_monotonic_ns() + MAX_DRAIN_WAIT_NS;
  while (!forked && !lg_list_empty(&self->in_flight) && lg_monotonic_ns() < give_up_ns) {
    int status = lg_ring_enter(&self->ring, MAX_DRAIN_WAIT_NS);
    if (!take_completions(loop) && status) break;
  }
  LG_LIST_EACH(link, &self->in_flight) {
    lg_op *op = (lg_op *)link;
    op->active = !forked && (op->medium == LG_MEDIUM_FILE || !self->ring.defers);
    if (op->active && op->medium == LG_MEDIUM_SOCKET) self->ring.buffers = NULL;
  }
  lg_ring_close(&self->ring);
  free(self);
}

const lg_backend lg_uring_backend = {.system = &lg_real_system,
                                     .open = open_uring,
                                     .submit = submit,
                                     .cancel = cancel,
                                     .poll = poll_ring,
                                     .close = close_uring};
#endif
