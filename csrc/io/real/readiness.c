#include "io/real/readiness.h"

#ifndef LG_WASM
#include <string.h>

#include "base/array.h"

static int make_room(lg_readiness *self, int fd) {
  size_t known = self->watch_count;
  lg_watch *watches =
      lg_array_reserve(self->watches, (size_t)fd, &self->watch_count, sizeof *watches);
  if (!watches) return -ENOMEM;
  if (self->watch_count > known)
    memset(watches + known, 0, (self->watch_count - known) * sizeof *watches);
  self->watches = watches;
  return 0;
}

static void close_readiness(lg_loop *loop) {
  lg_readiness *self = loop->io->backend_state;
  if (self->epoll_fd >= 0) lg_fd_close(self->epoll_fd);
  free(self->watches);
  free(self->fds);
  free(self);
}

static int open_readiness(lg_loop *loop) {
  lg_readiness *self = loop->io->backend_state = malloc(sizeof *self);
  if (!self) return -ENOMEM;
  *self = (lg_readiness){.first_changed = -1, .epoll_fd = -1};
  lg_readiness_use_poll(self);
  int status = make_room(self, loop->mailbox.read_fd);
#ifdef LG_LINUX
  if (!status && loop->io->info.backend == LG_BACKEND_EPOLL) status = lg_readiness_use_epoll(self);
#endif
  if (!status) status = self->change(self, loop->mailbox.read_fd, LG_READABLE);
  if (status) close_readiness(loop);
  return status;
}

static void set_op(lg_readiness *self, const lg_op *op, lg_op *value) {
  lg_watch *watch = &self->watches[op->fd];
  lg_op **place = lg_op_writes(op) ? &watch->writer : &watch->reader;
  LG_ASSERT(*place == (value ? NULL : op));
  *place = value;
  if (watch->changed) return;
  watch->changed = true;
  watch->next_changed = self->first_changed;
  self->first_changed = op->fd;
}

static int submit(lg_loop *loop, lg_op *op) {
  if (op->medium == LG_MEDIUM_FILE) return lg_op_submit_to_pool(loop, op);
  int status = make_room(loop->io->backend_state, op->fd);
  if (!status) set_op(loop->io->backend_state, op, op);
  return status;
}

static void cancel(lg_loop *loop, lg_op *op) {
  set_op(loop->io->backend_state, op, NULL);
  op->active = false;
}

static int set_registered(lg_readiness *self, int fd, int events) {
  lg_watch *watch = &self->watches[fd];
  int status = events == watch->registered ? 0 : self->change(self, fd, events);
  if (status && events) return status;
  self->registered_count += (size_t)(events != 0) - (size_t)(watch->registered != 0);
  watch->registered = (uint16_t)events;
  return 0;
}

static void forget(lg_loop *loop, int fd) {
  lg_readiness *self = loop->io->backend_state;
  if ((size_t)fd < self->watch_count) set_registered(self, fd, 0);
}

static void finish(lg_loop *loop, lg_op *op, int result) {
  set_op(loop->io->backend_state, op, NULL);
  lg_op_finish(loop, op, result);
}

/* First tells the system of the watches that have changed since the last wait. */
static int poll_watches(lg_loop *loop, int64_t until_ns) {
  lg_readiness *self = loop->io->backend_state;
  for (int fd; (fd = self->first_changed) >= 0;) {
    lg_watch *watch = &self->watches[fd];
    self->first_changed = watch->next_changed;
    watch->changed = false;
    int events = (watch->reader ? LG_READABLE : 0) | (watch->writer ? LG_WRITABLE : 0);
    int status = set_registered(self, fd, events);
    if (!status) continue;
    finish(loop, watch->reader ? watch->reader : watch->writer, status);
    until_ns = 0;
  }
  int64_t wait_ns = lg_wait_ns(loop, until_ns);
  /* With only the mailbox to watch, a poll that doesn't wait needs no system call. */
  return wait_ns || self->registered_count ? self->wait(loop, self, wait_ns) : 0;
}

static void attempt(lg_loop *loop, lg_op *op) {
  int result = lg_real_system.attempt(loop, op);
  /* A busy server's turns are long, so it accepts all the waiting clients in one. */
  while (result >= 0 && op->kind == LG_OP_ACCEPT && !op->accepts_one) {
    op->result = result;
    op->done(loop, op);
    if (!op->active) return;
    result = lg_real_system.attempt(loop, op);
  }
  if (result != -EAGAIN) finish(loop, op, result);
}

void lg_readiness_dispatch(lg_loop *loop, int fd, int events) {
  const lg_readiness *self = loop->io->backend_state;
  if (fd == loop->mailbox.read_fd) {
    lg_mailbox_drain_fd(&loop->mailbox);
    return;
  }
  if ((events & ~LG_WRITABLE) && self->watches[fd].reader) attempt(loop, self->watches[fd].reader);
  if ((events & ~LG_READABLE) && self->watches[fd].writer) attempt(loop, self->watches[fd].writer);
}

const lg_backend lg_readiness_backend = {.system = &lg_real_system,
                                         .open = open_readiness,
                                         .submit = submit,
                                         .cancel = cancel,
                                         .forget = forget,
                                         .poll = poll_watches,
                                         .close = close_readiness};

#endif
