/* Files and sockets, as the operating system provides them. platform.h names the systems.
 *
 * A descriptor is the system's number for an open file or socket: on Windows, a HANDLE or SOCKET.
 * Paths are UTF-8 there. A call that would have to wait for another party gives -EAGAIN instead. */
#ifndef LG_PLATFORM_SYSTEM_H
#define LG_PLATFORM_SYSTEM_H

#include "loopglass.h"
#include "platform/platform.h"

/* Emscripten has no threads or sockets, but it does keep files in memory. */
#if defined(LG_POSIX) || (defined(__EMSCRIPTEN__) && !defined(LG_SIMULATION_ONLY))
#define LG_POSIX_FILES 1
#endif

/* What a descriptor leads to. */
typedef enum lg_medium {
  LG_MEDIUM_SOCKET,
  LG_MEDIUM_PIPE, /* anything else that lg_poll can watch */
  LG_MEDIUM_FILE, /* can't be watched, and a call on it may block */
} lg_medium;

enum { LG_READABLE = 1, LG_WRITABLE = 4 };
/* The bits of lg_stat.mode that say what kind of file it is. Every system agrees on them. */
enum { LG_MODE_KIND = 0170000, LG_MODE_REGULAR = 0100000, LG_MODE_DIRECTORY = 0040000 };

/* One read or write moves no more than this, so that its count fits an int. */
static inline size_t lg_transfer_size(size_t wanted) {
  const size_t most = (size_t)1 << 30;
  return wanted < most ? wanted : most;
}

/* ---- Files and pipes ---- */

/* Returns a descriptor. It is -EAGAIN while another process has a lease on the file, or while a
 * named pipe that is opened for writing has no reader. */
int lg_file_open(const char *path, lg_file_mode mode);
/* Returns the lg_medium. */
int lg_file_describe(int fd, lg_stat *stat);
int lg_path_describe(const char *path, lg_stat *stat);
int lg_working_directory(char *path, size_t capacity);

static inline bool lg_is_path_separator(char character) {
#ifdef LG_WINDOWS
  if (character == '\\') return true;
#endif
  return character == '/';
}

/* Whether the path starts with a drive or a server's name, which only Windows has. */
static inline bool lg_path_has_device(const char *path) {
#ifdef LG_WINDOWS
  return path[0] &&
         (path[1] == ':' || (lg_is_path_separator(path[0]) && lg_is_path_separator(path[1])));
#else
  return (void)path, false;
#endif
}

/* Where names don't tell upper case from lower, gives each spelling of a path the same bytes. */
#ifdef LG_WINDOWS
void lg_path_fold_case(char *path);
#else
static inline void lg_path_fold_case(const char *path) { (void)path; }
#endif

/* These two return a count. Writing to a broken pipe raises no signal. */
int lg_file_read(int fd, char *bytes, size_t size);
int lg_file_write(int fd, lg_medium medium, const char *bytes, size_t size);

/* ---- Descriptors of any medium ---- */

/* Readies a descriptor that was opened elsewhere. Returns its lg_medium, and sets *access to
 * LG_READABLE, LG_WRITABLE or both. */
int lg_fd_adopt(int fd, int *access);
/* Returns a new descriptor whose only use is to take up a number. `fd` is any open one. */
int lg_fd_placeholder(int fd);
/* The descriptor is gone even if this fails. */
int lg_fd_close(int fd);

/* `ready` may also get other bits, which tell of an error or a hang-up. */
typedef struct lg_poll_entry {
  int fd;
  short wanted, ready;
} lg_poll_entry;

/* Waits up to wait_ns, and returns how many entries are ready. A signal ends it with 0. */
int lg_poll(lg_poll_entry *entries, size_t count, int64_t wait_ns);

/* A wake pipe carries single bytes to ends[0], which lg_poll can watch. Neither end blocks. */
int lg_wake_pipe_open(int ends[2]);
/* A full pipe is no failure: its reader is awake already. */
void lg_wake_pipe_write(int fd, char byte);
int lg_wake_pipe_read(int fd, char *bytes, size_t size);

/* ---- TCP ---- */

bool lg_is_numeric_host(const char *host);
/* Asks the system's resolver, which may block. Returns how many addresses it stored. */
int lg_resolve_host(const char *name, uint16_t port, lg_address *addresses, size_t capacity);

/* These three return a descriptor. A connection is made, or has failed, once it is writable. */
int lg_socket_listen(const lg_address *address, bool reuse_port);
int lg_socket_connect(const lg_address *address);
int lg_socket_accept(int fd);
int lg_socket_connect_result(int fd);
/* Readies a listening socket that was opened elsewhere. */
int lg_socket_adopt_listener(int fd);

/* These two return a count. */
int lg_socket_receive(int fd, char *bytes, size_t size);
int lg_socket_send(int fd, const char *bytes, size_t size);
/* Ends the sending side, and with `both_ways` the receiving side too. */
void lg_socket_shut_down(int fd, bool both_ways);
int lg_socket_address(int fd, bool of_peer, lg_address *address);

#endif
