/* The limit for an echo server: io_uring with no loop around it, sending from the buffer that it
 * received into. It is fit only for this benchmark, in which no send is ever short. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

#include "io/real/ring.h"

enum { ACCEPT, RECEIVE, SEND, KIND_SHIFT = 48, BUFFER_SHIFT = 32 };

static lg_ring ring;

static lg_sqe *ask(uint64_t kind, uint8_t opcode, int fd) {
  lg_sqe *sqe = lg_ring_sqe(&ring);
  *sqe = (lg_sqe){.opcode = opcode, .fd = fd, .user_data = kind << KIND_SHIFT | (uint32_t)fd};
  return sqe;
}

static void receive(int fd) {
  lg_sqe *sqe = ask(RECEIVE, RING_OP_RECV, fd);
  sqe->flags = RING_SQE_BUFFER_SELECT;
  sqe->op_options = RING_RECV_MULTISHOT;
}

static void received(int fd, lg_cqe cqe) {
  if (cqe.result > 0) {
    uint16_t buffer = (uint16_t)(cqe.flags >> RING_CQE_BUFFER_SHIFT);
    lg_sqe *sqe = ask(SEND, RING_OP_SEND, fd);
    sqe->address = (uintptr_t)lg_ring_buffer(&ring, buffer);
    sqe->size = (uint32_t)cqe.result;
    sqe->op_flags = MSG_NOSIGNAL | MSG_WAITALL;
    sqe->user_data |= (uint64_t)buffer << BUFFER_SHIFT;
  }
  if (cqe.flags & RING_CQE_MORE) return;
  if (cqe.result > 0 || cqe.result == -ENOBUFS) {
    receive(fd);
  } else {
    close(fd);
  }
}

int main(void) {
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
  socklen_t size = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (listener < 0 || setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
      bind(listener, (struct sockaddr *)&address, size) || listen(listener, SOMAXCONN) ||
      getsockname(listener, (struct sockaddr *)&address, &size) || lg_ring_open(&ring, 256, true) ||
      lg_ring_add_buffers(&ring)) {
    return 1;
  }
  printf("%d\n", ntohs(address.sin_port));
  (void)fflush(stdout);
  ask(ACCEPT, RING_OP_ACCEPT, listener)->op_options = RING_ACCEPT_MULTISHOT;
  while (!lg_ring_enter(&ring, 1000 * LG_NS_PER_MS)) {
    while (lg_ring_completions(&ring)) {
      lg_cqe cqe = lg_ring_take(&ring);
      uint64_t kind = cqe.user_data >> KIND_SHIFT;
      if (kind == ACCEPT) receive(cqe.result);
      if (kind == RECEIVE) received((int)cqe.user_data, cqe);
      if (kind == SEND) lg_ring_return_buffer(&ring, (uint16_t)(cqe.user_data >> BUFFER_SHIFT));
    }
  }
  return 1;
}
