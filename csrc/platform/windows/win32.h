/* What the files of the Windows side share. */
#ifndef LG_WIN32_H
#define LG_WIN32_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#include <winsock2.h>
#include <ws2tcpip.h>

/* The negated errno for a code from GetLastError or WSAGetLastError. */
int lg_windows_error(DWORD code);
void lg_windows_start_sockets(void);
/* Takes what socket() or accept() returned. Gives a descriptor that never blocks, or the error. */
int lg_windows_socket(SOCKET made);

#endif
