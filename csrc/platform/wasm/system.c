/* Files and sockets where there is no operating system: the disk is empty, and the rest is refused.
 * What only io/real/ calls is missing, because that folder is empty in such a build. */
#include "platform/system.h"

#ifdef LG_WASM
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* A simulated socket never uses its address, so looking like one is enough. */
bool lg_is_numeric_host(const char *host) {
  return *host &&
         !host[strspn(host, strchr(host, ':') ? "0123456789abcdefABCDEF:." : "0123456789.")];
}

int lg_resolve_host(const char *name, uint16_t port, lg_address *addresses, size_t capacity) {
  return -ENOTSUP;
}

int lg_socket_adopt_listener(int fd) { return -ENOTSUP; }

#ifndef LG_POSIX_FILES
int lg_file_open(const char *path, lg_file_mode mode) { return -ENOENT; }
int lg_path_describe(const char *path, lg_stat *stat) { return -ENOENT; }
int lg_working_directory(char *path, size_t capacity) { return -ENOENT; }
int lg_file_describe(int fd, lg_stat *stat) { return -EBADF; }
int lg_file_read(int fd, char *bytes, size_t size) { return -EBADF; }
int lg_fd_adopt(int fd, int *access) { return -EBADF; }
int lg_fd_placeholder(int fd) { return -EBADF; }
int lg_fd_close(int fd) { return -EBADF; }
int lg_poll(lg_poll_entry *entries, size_t count, int64_t wait_ns) { return -ENOTSUP; }
int lg_wake_pipe_open(int ends[2]) { return -ENOTSUP; }
void lg_wake_pipe_write(int fd, char byte) {}
int lg_wake_pipe_read(int fd, char *bytes, size_t size) { return -EBADF; }
#endif
#endif
