/* Starting Winsock, polling with it, and a wake pipe made of two sockets. */
#include "platform/system.h"

#ifdef LG_WINDOWS
#include <stdlib.h>
#include <string.h>

#include "platform/windows/win32.h"

enum { ENTRIES_ON_STACK = 64 };

static int last_error(void) { return lg_windows_error((DWORD)WSAGetLastError()); }

static BOOL CALLBACK start_once(INIT_ONCE *once, void *parameter, void **context) {
  (void)once, (void)parameter, (void)context;
  WSADATA details;
  return !WSAStartup(MAKEWORD(2, 2), &details);
}

void lg_windows_start_sockets(void) {
  static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
  InitOnceExecuteOnce(&once, start_once, NULL, NULL);
}

int lg_windows_socket(SOCKET made) {
  if (made == INVALID_SOCKET) return last_error();
  SetHandleInformation((HANDLE)made, HANDLE_FLAG_INHERIT, 0);
  if (!ioctlsocket(made, FIONBIO, &(u_long){1})) return (int)made;
  int status = last_error();
  closesocket(made);
  return status;
}

/* WSAPoll has reported a failed connection only since Windows 10, version 2004. */
int lg_poll(lg_poll_entry *entries, size_t count, int64_t wait_ns) {
  WSAPOLLFD few[ENTRIES_ON_STACK];
  WSAPOLLFD *fds = count <= ENTRIES_ON_STACK ? few : malloc(count * sizeof *fds);
  if (!fds) return -ENOMEM;
  for (size_t i = 0; i < count; i++) {
    int events = (entries[i].wanted & LG_READABLE ? POLLRDNORM : 0) |
                 (entries[i].wanted & LG_WRITABLE ? POLLWRNORM : 0);
    fds[i] = (WSAPOLLFD){.fd = (SOCKET)entries[i].fd, .events = (short)events};
  }
  int ready = WSAPoll(fds, (ULONG)count, (int)((wait_ns + LG_NS_PER_MS - 1) / LG_NS_PER_MS));
  if (ready < 0) ready = last_error();
  for (size_t i = 0; i < count; i++) {
    /* Any other bit is an error or a hang-up, which concerns both directions. */
    entries[i].ready = (short)((fds[i].revents & ~POLLWRNORM ? LG_READABLE : 0) |
                               (fds[i].revents & ~POLLRDNORM ? LG_WRITABLE : 0));
  }
  if (fds != few) free(fds);
  return ready;
}

/* Returns the connection that comes from `writer`, and drops any from another program. */
static int accept_own(int listener, int writer) {
  for (;;) {
    lg_poll_entry entry = {.fd = listener, .wanted = LG_READABLE};
    int ready = lg_poll(&entry, 1, 10 * LG_NS_PER_SECOND);
    int reader = ready > 0 ? lg_socket_accept(listener) : ready ? ready : -ETIMEDOUT;
    if (reader < 0) return reader;
    lg_address own;
    lg_address peer;
    if (!lg_socket_address(writer, false, &own) && !lg_socket_address(reader, true, &peer) &&
        own.port == peer.port && !strcmp(own.host, peer.host)) {
      return reader;
    }
    closesocket(reader);
  }
}

int lg_wake_pipe_open(int ends[2]) {
  lg_address address = {.host = "127.0.0.1"};
  int listener = lg_socket_listen(&address, false);
  if (listener < 0) return listener;
  int status = lg_socket_address(listener, false, &address);
  ends[1] = status ? status : lg_socket_connect(&address);
  ends[0] = ends[1] < 0 ? ends[1] : accept_own(listener, ends[1]);
  closesocket(listener);
  if (ends[0] < 0 && ends[1] >= 0) closesocket(ends[1]);
  if (ends[0] < 0) return ends[0];
  /* Until its own end of the handshake is over, the writer would drop a byte. */
  lg_poll(&(lg_poll_entry){.fd = ends[1], .wanted = LG_WRITABLE}, 1, LG_NS_PER_SECOND);
  return 0;
}

void lg_wake_pipe_write(int fd, char byte) { lg_socket_send(fd, &byte, 1); }

int lg_wake_pipe_read(int fd, char *bytes, size_t size) {
  return lg_socket_receive(fd, bytes, size);
}
#endif
