#include "workers/outbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/list.h"

enum { MIN_BLOCK_BYTES = 65536 };

typedef struct block {
  lg_link link;
  size_t size, capacity;
  char bytes[];
} block;

int lg_start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *data) {
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  int error = pthread_create(thread, NULL, run, data);
  pthread_sigmask(SIG_SETMASK, &earlier, NULL);
  return -error;
}

int lg_outbox_open(lg_outbox *outbox, int fd) {
  *outbox = (lg_outbox){.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
  lg_list_init(&outbox->blocks);
  return outbox->fd < 0 ? -errno : 0;
}

/* How many bytes the system took, or -1 if it will never take any. */
static ssize_t attempt(int fd, struct iovec *parts, int count) {
  struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
  ssize_t sent = sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
  return sent < 0 && (errno == EAGAIN || errno == EINTR || errno == ENOBUFS) ? 0 : sent;
}

static bool send_block(int fd, block *next) {
  for (size_t done = 0; done < next->size;) {
    poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    ssize_t sent = attempt(fd, &(struct iovec){next->bytes + done, next->size - done}, 1);
    if (sent < 0) return false;
    done += (size_t)sent;
  }
  return true;
}

static void *send_backlog(void *data) {
  lg_outbox *outbox = data;
  pthread_mutex_lock(&outbox->lock);
  while (outbox->busy || !outbox->broken) {
    if (lg_list_empty(&outbox->blocks)) {
      outbox->busy = false;
      pthread_cond_broadcast(&outbox->changed);
      if (!outbox->broken) pthread_cond_wait(&outbox->changed, &outbox->lock);
      continue;
    }
    block *next = (block *)outbox->blocks.next;
    lg_list_remove(&next->link); /* NOLINT(clang-analyzer-unix.Malloc): freed ones are off it */
    pthread_mutex_unlock(&outbox->lock);
    bool sent = send_block(outbox->fd, next);
    free(next);
    pthread_mutex_lock(&outbox->lock);
    outbox->broken |= !sent;
  }
  pthread_mutex_unlock(&outbox->lock);
  return NULL;
}

static block *room_for(lg_outbox *outbox, size_t size) {
  block *last = (block *)outbox->blocks.previous;
  if (!lg_list_empty(&outbox->blocks) && last->capacity - last->size >= size) return last;
  size_t capacity = size > MIN_BLOCK_BYTES ? size : MIN_BLOCK_BYTES;
  if (!(last = malloc(sizeof *last + capacity))) return NULL;
  *last = (block){.capacity = capacity};
  lg_list_push(&outbox->blocks, &last->link);
  return last;
}

/* Keeps all but the first `skip` bytes for the thread. */
static int keep(lg_outbox *outbox, const struct iovec parts[2], size_t skip) {
  int status =
      outbox->has_thread ? 0 : lg_start_quiet_thread(&outbox->thread, send_backlog, outbox);
  if (status) return status;
  outbox->has_thread = true;
  block *last = room_for(outbox, parts[0].iov_len + parts[1].iov_len - skip);
  if (!last) return -ENOMEM;
  for (const struct iovec *part = parts; part < parts + 2; part++) {
    size_t skipped = skip < part->iov_len ? skip : part->iov_len;
    size_t size = part->iov_len - skipped;
    if (size) memcpy(last->bytes + last->size, (char *)part->iov_base + skipped, size);
    last->size += size;
    skip -= skipped;
  }
  if (!outbox->busy) pthread_cond_broadcast(&outbox->changed);
  outbox->busy = true;
  return 0;
}

int lg_outbox_send(lg_outbox *outbox, struct iovec head, struct iovec body) {
  struct iovec parts[] = {head, body};
  pthread_mutex_lock(&outbox->lock);
  ssize_t sent = outbox->busy || outbox->broken ? 0 : attempt(outbox->fd, parts, 2);
  bool is_over = sent < 0 || outbox->broken || (size_t)sent == head.iov_len + body.iov_len;
  int status = is_over ? 0 : keep(outbox, parts, (size_t)sent);
  /* The other end could make no sense of what came after half a note. */
  if (status && sent) shutdown(outbox->fd, SHUT_RDWR);
  pthread_mutex_unlock(&outbox->lock);
  return status;
}

void lg_outbox_wait(lg_outbox *outbox) {
  pthread_mutex_lock(&outbox->lock);
  while (outbox->busy) pthread_cond_wait(&outbox->changed, &outbox->lock);
  pthread_mutex_unlock(&outbox->lock);
}

void lg_outbox_close(lg_outbox *outbox) {
  if (outbox->has_thread) {
    pthread_mutex_lock(&outbox->lock);
    if (outbox->busy) shutdown(outbox->fd, SHUT_RDWR);
    outbox->broken = true;
    pthread_cond_broadcast(&outbox->changed);
    pthread_mutex_unlock(&outbox->lock);
    pthread_join(outbox->thread, NULL);
  }
  close(outbox->fd);
  pthread_cond_destroy(&outbox->changed);
  pthread_mutex_destroy(&outbox->lock);
}
