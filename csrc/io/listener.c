/* Listening, and accepting connections.
 *
 * A flood of clients would take every descriptor, and then a callback could not even open a file.
 * So a loop with a real listener holds a few in reserve. When the rest run out it gives those up,
 * and it accepts no more until it has them back. The clients wait in the kernel's backlog. */
#include <string.h>

#include "io/stream.h"

#define RETRY_NS (20 * LG_NS_PER_MS)

/* Fills the reserve, and fails unless one more descriptor is free after that. */
static int fill_reserve(lg_loop *loop) {
  lg_io *io = loop->io;
  while (!loop->clock.is_virtual) {
    int fd = lg_fd_placeholder(loop->mailbox.read_fd);
    if (fd < 0) return fd;
    if (io->reserve_count == LG_RESERVE_SIZE) return lg_fd_close(fd);
    io->reserve[io->reserve_count++] = fd;
  }
  return 0;
}

static void release_reserve(lg_io *io) {
  while (io->reserve_count) lg_fd_close(io->reserve[--io->reserve_count]);
}

/* Queues a connection, or an error, for the listener's callback. */
static void offer(lg_stream *listener, int accepted) {
  lg_chunk *chunk = listener->destroyed ? NULL : calloc(1, sizeof *chunk);
  if (chunk) {
    chunk->accept_result = accepted;
    lg_list_push(&listener->inbox, &chunk->link);
    return;
  }
  if (accepted >= 0) lg_io_close_fd(listener->loop, accepted);
  if (!listener->destroyed) lg_stream_fail(listener, -ENOMEM);
}

/* Every listener stops, because any that went on would use up what the reserve has freed. */
static void stop_accepting(lg_loop *loop) {
  if (!loop->io->reserve_count) return;
  release_reserve(loop->io);
  LG_LIST_EACH(link, &loop->io->streams) {
    lg_stream *stream = (lg_stream *)link;
    if (!stream->listening || stream->destroyed) continue;
    lg_op_cancel(loop, &stream->input);
    lg_stream_update(stream);
  }
}

/* An accept that lacks something fails at once, even with no client, so the next try must wait. */
static void stall(lg_stream *listener, int error) {
  lg_loop *loop = listener->loop;
  if (!listener->stall_reported) offer(listener, error);
  listener->stall_reported = true;
  if (error == -EMFILE || error == -ENFILE) stop_accepting(loop);
  lg_stream_update(listener);
  if (lg_list_empty(&loop->io->stalled)) loop->io->retry_ns = lg_now_ns(loop) + RETRY_NS;
  lg_list_move(&loop->io->stalled, &listener->changed);
}

void lg_listeners_retry(lg_loop *loop) {
  lg_io *io = loop->io;
  if (lg_now_ns(loop) >= io->retry_ns) lg_list_splice(&io->changed, &io->stalled);
}

static void accept_done(lg_loop *loop, lg_op *op) {
  lg_stream *listener = LG_CONTAINER(op, lg_stream, input);
  int error = op->result == -ECANCELED || op->result == -ECONNABORTED ? 0 : op->result;
  if (op->result >= 0) {
    /* This client may have taken the last descriptor. One look for each batch is enough. */
    bool looks = lg_list_empty(&listener->inbox) && !atomic_load(&op->cancelled);
    error = looks ? fill_reserve(loop) : 0;
    offer(listener, op->result);
    if (!atomic_load(&op->cancelled)) listener->stall_reported = false;
  }
  if (error && !listener->destroyed) {
    stall(listener, error);
  } else {
    lg_stream_update(listener);
  }
}

int lg_listener_submit(lg_stream *listener) {
  lg_loop *loop = listener->loop;
  int error = loop->io->reserve_count == LG_RESERVE_SIZE ? 0 : fill_reserve(loop);
  if (!error) return lg_op_submit(loop, &listener->input);
  stall(listener, error);
  return 0;
}

void lg_listener_free(lg_stream *listener) {
  lg_loop *loop = listener->loop;
  LG_LIST_EACH(link, &listener->inbox) {
    int accepted = ((lg_chunk *)link)->accept_result;
    if (accepted >= 0) lg_io_close_fd(loop, accepted);
  }
  LG_ASSERT(loop->io->listener_count);
  if (!--loop->io->listener_count) release_reserve(loop->io);
}

static void become_listener(lg_stream *listener, int fd, bool shared) {
  listener->fd = listener->input.fd = fd;
  listener->listening = listener->ending = listener->output_ended = true;
  listener->input.kind = LG_OP_ACCEPT;
  listener->input.done = accept_done;
  listener->input.accepts_one = shared;
  listener->loop->io->listener_count++;
  lg_stream_update(listener);
}

int lg_listen(lg_loop *loop, const char *host, uint16_t port, bool reuse_port, lg_callback callback,
              lg_stream **made) {
  lg_address address;
  if (!host || !strcmp(host, "localhost")) host = "127.0.0.1";
  int fd = lg_is_numeric_host(host) ? lg_address_set(&address, host, port) : LG_ENONAME;
  if (!fd) fd = lg_io_start(loop);
  if (!fd) fd = loop->io->backend->system->listen(loop, &address, reuse_port);
  if (fd < 0) return lg_refuse(loop, &callback, fd);
  int status = lg_stream_new(loop, &callback, made);
  if (status) {
    lg_io_close_fd(loop, fd);
  } else {
    become_listener(*made, fd, false);
  }
  return status;
}

int lg_listen_on(lg_loop *loop, int fd, lg_callback callback, lg_stream **made) {
  int status = loop->clock.is_virtual ? -ENOTSUP : lg_socket_adopt_listener(fd);
  if (status) return lg_refuse(loop, &callback, status);
  if (!(status = lg_stream_new(loop, &callback, made))) become_listener(*made, fd, true);
  return status;
}

int lg_stream_accept(lg_stream *listener, lg_callback callback, lg_stream **made) {
  if (listener->offered_fd < 0) return lg_refuse(listener->loop, &callback, -EAGAIN);
  int status = lg_stream_new(listener->loop, &callback, made);
  if (status) return status;
  (*made)->fd = listener->offered_fd;
  listener->offered_fd = -1;
  lg_stream_update(*made);
  return 0;
}
