/* TCP on POSIX and on Windows, whose calls differ only in what the first section hides. */
#include "platform/system.h"

#ifndef LG_WASM
#ifdef LG_WINDOWS
#include "platform/windows/win32.h"

#define MSG_NOSIGNAL 0
#define SHUT_WR SD_SEND
#define SHUT_RDWR SD_BOTH

static int last_error(void) { return lg_windows_error((DWORD)WSAGetLastError()); }
static void start_sockets(void) { lg_windows_start_sockets(); }
static int lookup_error(int code) { return code == EAI_MEMORY ? -ENOMEM : LG_ENONAME; }
static int new_socket(int family) { return lg_windows_socket(socket(family, SOCK_STREAM, 0)); }
int lg_socket_accept(int fd) { return lg_windows_socket(accept(fd, NULL, NULL)); }
static int error_from(int code) { return code ? lg_windows_error((DWORD)code) : 0; }
#else
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

static int last_error(void) { return -errno; }
static void start_sockets(void) {}
static int lookup_error(int code) { return code == EAI_SYSTEM && errno ? -errno : LG_ENONAME; }
static int error_from(int code) { return -code; }

#ifdef SOCK_NONBLOCK
static int new_socket(int family) {
  int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  return fd < 0 ? -errno : fd;
}

int lg_socket_accept(int fd) {
  int accepted = accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
  return accepted < 0 ? -errno : accepted;
}
#else
static int with_flags(int fd) {
  if (fd < 0) return -errno;
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  fcntl(fd, F_SETFL, O_NONBLOCK);
  return fd;
}

static int new_socket(int family) { return with_flags(socket(family, SOCK_STREAM, 0)); }
int lg_socket_accept(int fd) { return with_flags(accept(fd, NULL, NULL)); }
#endif
#endif

enum { BACKLOG = 65535 };

static int checked(long result) { return result < 0 ? last_error() : (int)result; }

static int set_option(int fd, int level, int option, int value) {
  return checked(setsockopt(fd, level, option, (void *)&value, sizeof value));
}

static int get_option(int fd, int option, int *value) {
  socklen_t size = sizeof *value;
  return checked(getsockopt(fd, SOL_SOCKET, option, (void *)value, &size));
}

/* ---- Addresses ---- */

static struct addrinfo *parse(const char *host, uint16_t port) {
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  struct addrinfo *info = NULL;
  start_sockets();
  if (getaddrinfo(host, NULL, &hints, &info)) return NULL;
  /* The port is at the same place in both families. */
  ((struct sockaddr_in *)info->ai_addr)->sin_port = htons(port);
  return info;
}

static int address_from(const struct sockaddr *raw, socklen_t size, lg_address *address) {
  if ((raw->sa_family != AF_INET && raw->sa_family != AF_INET6) ||
      getnameinfo(raw, size, address->host, sizeof address->host, NULL, 0, NI_NUMERICHOST)) {
    return -EAFNOSUPPORT;
  }
  address->port = ntohs(((const struct sockaddr_in *)raw)->sin_port);
  return 0;
}

bool lg_is_numeric_host(const char *host) {
  struct addrinfo *info = parse(host, 0);
  if (!info) return false;
  freeaddrinfo(info);
  return true;
}

int lg_resolve_host(const char *name, uint16_t port, lg_address *addresses, size_t capacity) {
  struct addrinfo *first = NULL;
  start_sockets();
  int error = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &first);
  if (error) return lookup_error(error);
  size_t count = 0;
  for (const struct addrinfo *info = first; info && count < capacity; info = info->ai_next) {
    if (address_from(info->ai_addr, (socklen_t)info->ai_addrlen, &addresses[count])) continue;
    addresses[count++].port = port;
  }
  freeaddrinfo(first);
  return count ? (int)count : LG_ENONAME;
}

int lg_socket_address(int fd, bool of_peer, lg_address *address) {
  struct sockaddr_storage storage = {0};
  struct sockaddr *raw = (struct sockaddr *)&storage;
  socklen_t size = sizeof storage;
  int status = checked(of_peer ? getpeername(fd, raw, &size) : getsockname(fd, raw, &size));
  return status ? status : address_from(raw, size, address);
}

/* ---- Opening ---- */

static int bind_and_listen(int fd, const struct addrinfo *info, bool reuse_port) {
#ifdef LG_WINDOWS
  /* SO_REUSEADDR is not needed here, and would let another program take over the port. */
  int status = reuse_port ? -ENOTSUP : 0;
  if (info->ai_family == AF_INET6) set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
#else
  int status = set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
  if (!status && reuse_port) status = set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
#endif
  if (!status) status = checked(bind(fd, info->ai_addr, (socklen_t)info->ai_addrlen));
  return status ? status : checked(listen(fd, BACKLOG));
}

static int start_connecting(int fd, const struct addrinfo *info) {
  int status = checked(connect(fd, info->ai_addr, (socklen_t)info->ai_addrlen));
#ifdef LG_WINDOWS
  if (status == -EAGAIN) return 0;
#endif
  return status == -EINPROGRESS ? 0 : status;
}

/* Writes are gathered by the stream, so Nagle's delay would only add to the wait. Accepted
 * sockets inherit the option. */
static int open_socket(const lg_address *address, bool listens, bool reuse_port) {
  struct addrinfo *info = parse(address->host, address->port);
  if (!info) return LG_ENONAME;
  int fd = new_socket(info->ai_family);
  int status = fd < 0 ? fd : set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  if (!status)
    status = listens ? bind_and_listen(fd, info, reuse_port) : start_connecting(fd, info);
  freeaddrinfo(info);
  if (status && fd >= 0) lg_fd_close(fd);
  return status ? status : fd;
}

int lg_socket_listen(const lg_address *address, bool reuse_port) {
  return open_socket(address, true, reuse_port);
}

int lg_socket_connect(const lg_address *address) { return open_socket(address, false, false); }

int lg_socket_connect_result(int fd) {
  int error = 0;
  int status = get_option(fd, SO_ERROR, &error);
  return status ? status : error_from(error);
}

int lg_socket_adopt_listener(int fd) {
  int listens = 0;
  int status = get_option(fd, SO_ACCEPTCONN, &listens);
  if (status && status != -ENOPROTOOPT) return status; /* macOS can't tell */
  if (!status && !listens) return -EINVAL;
  set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1); /* fails on a Unix socket, which has no delay */
  status = lg_fd_adopt(fd, &(int){0});
  return status < 0 ? status : 0;
}

/* ---- Using ---- */

int lg_socket_receive(int fd, char *bytes, size_t size) {
  return checked(recv(fd, bytes, lg_transfer_size(size), 0));
}

int lg_socket_send(int fd, const char *bytes, size_t size) {
  return checked(send(fd, bytes, lg_transfer_size(size), MSG_NOSIGNAL));
}

void lg_socket_shut_down(int fd, bool both_ways) { shutdown(fd, both_ways ? SHUT_RDWR : SHUT_WR); }
#endif
