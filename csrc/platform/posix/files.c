/* Files, pipes and polling on POSIX. */
#include "platform/system.h"

#ifdef LG_POSIX_FILES
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

enum { NEW_FILE_MODE = 0666 };

_Static_assert(LG_READABLE == POLLIN && LG_WRITABLE == POLLOUT &&
                   sizeof(lg_poll_entry) == sizeof(struct pollfd) &&
                   offsetof(lg_poll_entry, ready) == offsetof(struct pollfd, revents),
               "an lg_poll_entry is a struct pollfd");

static int checked(long result) { return result < 0 ? -errno : (int)result; }

static int64_t to_ns(struct timespec time) {
  return (int64_t)((uint64_t)time.tv_sec * LG_NS_PER_SECOND + (uint64_t)time.tv_nsec);
}

static lg_stat stat_from(const struct stat *status) {
  return (lg_stat){.size = (uint64_t)status->st_size,
                   .inode = status->st_ino,
                   .device = (uint64_t)status->st_dev,
                   .links = status->st_nlink,
                   .accessed_ns = to_ns(status->st_atim),
                   .modified_ns = to_ns(status->st_mtim),
                   .changed_ns = to_ns(status->st_ctim),
                   .mode = status->st_mode,
                   .user = status->st_uid,
                   .group = status->st_gid};
}

/* O_NONBLOCK is there because a blocking open of a named pipe could never be cancelled. */
int lg_file_open(const char *path, lg_file_mode mode) {
  int write_flags = O_WRONLY | O_CREAT | (mode == LG_FILE_APPEND ? O_APPEND : O_TRUNC);
  int flags = (mode == LG_FILE_READ ? O_RDONLY : write_flags) | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
  int fd = checked(open(path, flags, NEW_FILE_MODE));
  struct stat status;
  return fd == -ENXIO && !stat(path, &status) && S_ISFIFO(status.st_mode) ? -EAGAIN : fd;
}

int lg_file_describe(int fd, lg_stat *stat) {
  struct stat status;
  if (fstat(fd, &status)) return -errno;
  *stat = stat_from(&status);
  if (S_ISSOCK(status.st_mode)) return LG_MEDIUM_SOCKET;
  bool is_terminal = S_ISCHR(status.st_mode) && isatty(fd);
  return S_ISFIFO(status.st_mode) || is_terminal ? LG_MEDIUM_PIPE : LG_MEDIUM_FILE;
}

int lg_path_describe(const char *path, lg_stat *described) {
  struct stat status;
  if (stat(path, &status)) return -errno;
  *described = stat_from(&status);
  return 0;
}

int lg_working_directory(char *path, size_t capacity) {
  return getcwd(path, capacity) ? 0 : -errno;
}

int lg_file_read(int fd, char *bytes, size_t size) {
  return checked(read(fd, bytes, lg_transfer_size(size)));
}

/* A pipe has no MSG_NOSIGNAL, so its signal is held back and swallowed. */
static int write_to_pipe(int fd, const char *bytes, size_t size) {
#if defined(F_SETNOSIGPIPE)
  fcntl(fd, F_SETNOSIGPIPE, 1);
  return checked(write(fd, bytes, size));
#elif defined(LG_WASM)
  return checked(write(fd, bytes, size));
#else
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  int result = checked(write(fd, bytes, size));
  if (result != (int)size) sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return result;
#endif
}

int lg_file_write(int fd, lg_medium medium, const char *bytes, size_t size) {
  size = lg_transfer_size(size);
  return medium == LG_MEDIUM_PIPE ? write_to_pipe(fd, bytes, size)
                                  : checked(write(fd, bytes, size));
}

int lg_fd_adopt(int fd, int *access) {
  int flags = checked(fcntl(fd, F_GETFL));
  int medium = flags < 0 ? flags : lg_file_describe(fd, &(lg_stat){0});
  if (medium < 0) return medium;
  if (medium != LG_MEDIUM_FILE && fcntl(fd, F_SETFL, flags | O_NONBLOCK)) return -errno;
  flags &= O_ACCMODE;
  *access = (flags == O_WRONLY ? 0 : LG_READABLE) | (flags == O_RDONLY ? 0 : LG_WRITABLE);
  return medium;
}

int lg_fd_placeholder(int fd) { return checked(fcntl(fd, F_DUPFD_CLOEXEC, 0)); }

int lg_fd_close(int fd) { return close(fd) && errno != EINTR ? -errno : 0; }

int lg_poll(lg_poll_entry *entries, size_t count, int64_t wait_ns) {
  struct pollfd *fds = (struct pollfd *)entries;
#ifdef LG_LINUX
  struct timespec wait = {wait_ns / LG_NS_PER_SECOND, wait_ns % LG_NS_PER_SECOND};
  int ready = checked(ppoll(fds, count, &wait, NULL));
#else
  int ready = checked(poll(fds, (nfds_t)count, (int)((wait_ns + LG_NS_PER_MS - 1) / LG_NS_PER_MS)));
#endif
  return ready == -EINTR ? 0 : ready;
}

int lg_wake_pipe_open(int ends[2]) {
  if (pipe(ends)) return -errno;
  for (int i = 0; i < 2; i++) {
    fcntl(ends[i], F_SETFD, FD_CLOEXEC);
    fcntl(ends[i], F_SETFL, O_NONBLOCK);
  }
  return 0;
}

void lg_wake_pipe_write(int fd, char byte) {
  while (write(fd, &byte, 1) < 0 && errno == EINTR) continue;
}

int lg_wake_pipe_read(int fd, char *bytes, size_t size) { return lg_file_read(fd, bytes, size); }
#endif
