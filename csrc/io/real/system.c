#include "io/real/system.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/state.h"

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

#define MAX_WAIT_NS (86400 * LG_NS_PER_SECOND)
enum { NEW_FILE_MODE = 0666, READER_RETRY_MS = 5, BACKLOG = 65535 };

static int checked(long result) { return result < 0 ? -errno : (int)result; }

static int64_t to_ns(struct timespec time) {
  return (int64_t)((uint64_t)time.tv_sec * LG_NS_PER_SECOND + (uint64_t)time.tv_nsec);
}

static void copy_stat(const struct stat *from, lg_stat *to) {
  *to = (lg_stat){.size = (uint64_t)from->st_size,
                  .inode = from->st_ino,
                  .device = (uint64_t)from->st_dev,
                  .links = from->st_nlink,
                  .accessed_ns = to_ns(from->st_atim),
                  .modified_ns = to_ns(from->st_mtim),
                  .changed_ns = to_ns(from->st_ctim),
                  .mode = from->st_mode,
                  .user = from->st_uid,
                  .group = from->st_gid};
}

static lg_medium medium_of(int fd, mode_t mode) {
  if (S_ISSOCK(mode)) return LG_MEDIUM_SOCKET;
  return S_ISFIFO(mode) || (S_ISCHR(mode) && isatty(fd)) ? LG_MEDIUM_PIPE : LG_MEDIUM_FILE;
}

int lg_open_flags(const lg_op *op) { return op->open_flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY; }

int lg_op_opened(lg_op *op, int fd) {
  struct stat status;
  if (fd < 0) return fd;
  op->fd = fd;
  if (fstat(fd, &status)) return -errno;
  copy_stat(&status, op->stat);
  op->medium = (uint8_t)medium_of(fd, status.st_mode);
  return 0;
}

/* Nothing tells a writer that a named pipe has got a reader, but a blocking open that could
 * never be cancelled. */
static int open_file(lg_op *op) {
  for (struct stat status;;) {
    int fd = checked(open(op->path, lg_open_flags(op), NEW_FILE_MODE));
    if (fd != -ENXIO || stat(op->path, &status) || !S_ISFIFO(status.st_mode)) {
      return lg_op_opened(op, fd);
    }
    if (atomic_load(&op->cancelled)) return -ECANCELED;
    poll(NULL, 0, READER_RETRY_MS);
  }
}

static int stat_file(lg_op *op) {
  struct stat status;
  if (stat(op->path, &status)) return -errno;
  copy_stat(&status, op->stat);
  return 0;
}

/* A pipe has no MSG_NOSIGNAL, so its signal is held back and swallowed. */
static int write_to_pipe(const lg_op *op) {
#ifdef F_SETNOSIGPIPE
  fcntl(op->fd, F_SETNOSIGPIPE, 1);
  return checked(write(op->fd, op->bytes, lg_op_size(op)));
#else
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  int result = checked(write(op->fd, op->bytes, lg_op_size(op)));
  if (result != (int)lg_op_size(op)) sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return result;
#endif
}

static int write_some(const lg_op *op) {
  if (op->medium == LG_MEDIUM_PIPE) return write_to_pipe(op);
  if (op->medium == LG_MEDIUM_FILE) return checked(write(op->fd, op->bytes, lg_op_size(op)));
  return checked(send(op->fd, op->bytes, lg_op_size(op), MSG_NOSIGNAL));
}

static int read_some(lg_loop *loop, lg_op *op) {
  if (!op->size) op->bytes = loop->io->scratch;
  size_t size = op->size ? lg_op_size(op) : LG_CHUNK_BYTES;
  if (op->medium == LG_MEDIUM_SOCKET) return checked(recv(op->fd, op->bytes, size, 0));
  return checked(read(op->fd, op->bytes, size));
}

static int set_option(int fd, int level, int option) {
  return checked(setsockopt(fd, level, option, &(int){1}, sizeof(int)));
}

#ifdef SOCK_NONBLOCK
static int new_socket(int family) {
  return checked(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

static int accept_one(int fd) {
  return checked(accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}
#else
static int with_flags(int fd) {
  if (fd < 0) return -errno;
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  fcntl(fd, F_SETFL, O_NONBLOCK);
  return fd;
}

static int new_socket(int family) { return with_flags(socket(family, SOCK_STREAM, 0)); }

static int accept_one(int fd) { return with_flags(accept(fd, NULL, NULL)); }
#endif

static int connect_result(int fd) {
  int error = 0;
  socklen_t size = sizeof error;
  return getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) ? -errno : -error;
}

static int attempt_once(lg_loop *loop, lg_op *op) {
  int fd = op->fd;
  switch (op->kind) {
    case LG_OP_READ:
      return read_some(loop, op);
    case LG_OP_WRITE:
      return write_some(op);
    case LG_OP_ACCEPT:
      return accept_one(fd);
    case LG_OP_CONNECT:
      return connect_result(fd);
    case LG_OP_OPEN:
      return open_file(op);
    case LG_OP_STAT:
      return stat_file(op);
    default:
      op->fd = -1;
      return close(fd) && errno != EINTR ? -errno : 0;
  }
}

static int attempt(lg_loop *loop, lg_op *op) {
  int result = 0;
  while ((result = attempt_once(loop, op)) == -EINTR) continue;
  return result;
}

static struct addrinfo *parse(const char *host, uint16_t port) {
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  struct addrinfo *info = NULL;
  if (getaddrinfo(host, NULL, &hints, &info)) return NULL;
  /* The port is at the same place in both families. */
  ((struct sockaddr_in *)info->ai_addr)->sin_port = htons(port);
  return info;
}

static int bind_and_listen(int fd, const struct addrinfo *info, bool reuse_port) {
  int status = set_option(fd, SOL_SOCKET, SO_REUSEADDR);
  if (!status && reuse_port) status = set_option(fd, SOL_SOCKET, SO_REUSEPORT);
  if (!status) status = checked(bind(fd, info->ai_addr, info->ai_addrlen));
  return status ? status : checked(listen(fd, BACKLOG));
}

/* Writes are gathered by the stream, so Nagle's delay would only add to the wait. Accepted
 * sockets inherit the option. */
static int open_socket(const lg_address *address, bool listens, bool reuse_port) {
  struct addrinfo *info = parse(address->host, address->port);
  if (!info) return LG_ENONAME;
  int fd = new_socket(info->ai_family);
  int status = fd < 0 ? fd : set_option(fd, IPPROTO_TCP, TCP_NODELAY);
  if (!status) {
    status = listens ? bind_and_listen(fd, info, reuse_port)
                     : checked(connect(fd, info->ai_addr, info->ai_addrlen));
  }
  freeaddrinfo(info);
  if (!status || status == -EINPROGRESS) return fd;
  if (fd >= 0) close(fd);
  return status;
}

static int start_listening(lg_loop *loop, const lg_address *address, bool reuse_port) {
  (void)loop;
  return open_socket(address, true, reuse_port);
}

static int start_connecting(lg_loop *loop, const lg_address *address) {
  (void)loop;
  return open_socket(address, false, false);
}

static void shut_down(lg_loop *loop, int fd, int how) {
  (void)loop;
  shutdown(fd, how);
}

static void close_fd(lg_loop *loop, int fd) {
  (void)loop;
  close(fd);
}

int lg_address_from(const struct sockaddr *raw, socklen_t size, lg_address *address) {
  if ((raw->sa_family != AF_INET && raw->sa_family != AF_INET6) ||
      getnameinfo(raw, size, address->host, sizeof address->host, NULL, 0, NI_NUMERICHOST)) {
    return -EAFNOSUPPORT;
  }
  address->port = ntohs(((const struct sockaddr_in *)raw)->sin_port);
  return 0;
}

static int address_of(lg_loop *loop, int fd, bool of_peer, lg_address *address) {
  (void)loop;
  struct sockaddr_storage storage = {0};
  struct sockaddr *raw = (struct sockaddr *)&storage;
  socklen_t size = sizeof storage;
  if (of_peer ? getpeername(fd, raw, &size) : getsockname(fd, raw, &size)) return -errno;
  return lg_address_from(raw, size, address);
}

const lg_system lg_real_system = {.attempt = attempt,
                                  .listen = start_listening,
                                  .connect = start_connecting,
                                  .shutdown = shut_down,
                                  .close = close_fd,
                                  .address = address_of};

int lg_adopt_fd(int fd, lg_medium *medium) {
  struct stat status;
  int flags = fcntl(fd, F_GETFL);
  if (flags < 0 || fstat(fd, &status)) return -errno;
  *medium = medium_of(fd, status.st_mode);
  if (*medium != LG_MEDIUM_FILE && fcntl(fd, F_SETFL, flags | O_NONBLOCK)) return -errno;
  return flags;
}

int lg_adopt_listener(int fd) {
  int listens = 0;
  socklen_t size = sizeof listens;
  if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size)) {
    if (errno != ENOPROTOOPT) return -errno; /* macOS can't tell */
  } else if (!listens) {
    return -EINVAL;
  }
  set_option(fd, IPPROTO_TCP, TCP_NODELAY); /* fails on a Unix socket, which has no delay */
  int flags = lg_adopt_fd(fd, &(lg_medium){0});
  return flags < 0 ? flags : 0;
}

int64_t lg_wait_ns(lg_loop *loop, int64_t until_ns) {
  if (!until_ns || atomic_load(&loop->mailbox.has_letters)) return 0;
  if (until_ns == LG_NEVER) return MAX_WAIT_NS;
  int64_t wait_ns = until_ns - lg_clock_now(&loop->clock);
  if (wait_ns < 0) return 0;
  return wait_ns < MAX_WAIT_NS ? wait_ns : MAX_WAIT_NS;
}

int lg_poll_fds(lg_loop *loop, struct pollfd *fds, size_t count, int64_t wait_ns) {
  if (wait_ns) loop->binding.before_wait(loop);
#ifdef __linux__
  struct timespec wait = {wait_ns / LG_NS_PER_SECOND, wait_ns % LG_NS_PER_SECOND};
  int ready = checked(ppoll(fds, count, &wait, NULL));
#else
  int ready = checked(poll(fds, (nfds_t)count, (int)((wait_ns + LG_NS_PER_MS - 1) / LG_NS_PER_MS)));
#endif
  if (wait_ns) loop->binding.after_wait(loop);
  return ready == -EINTR ? 0 : ready;
}
