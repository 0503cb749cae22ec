/* Files on Windows. A descriptor is a HANDLE, of which only 32 bits are ever in use. Nothing but a
 * socket can be polled here, so a pipe counts as a file. */
#include "platform/system.h"

#ifdef LG_WINDOWS
#include <direct.h>
#include <stdlib.h>
#include <string.h>

#include "platform/windows/win32.h"

enum { MODE_PIPE = 0010000, MODE_DEVICE = 0020000 };
/* A FILETIME counts tenths of a microsecond from 1601. */
#define TICKS_BEFORE_1970 UINT64_C(116444736000000000)
#define NS_PER_TICK 100

static int last_error(void) { return lg_windows_error(GetLastError()); }

static HANDLE handle_of(int fd) { return (HANDLE)(intptr_t)fd; }

static uint64_t joined(DWORD high, DWORD low) { return (uint64_t)high << 32 | low; }

static int64_t to_ns(FILETIME time) {
  uint64_t ticks = joined(time.dwHighDateTime, time.dwLowDateTime);
  return (int64_t)((ticks - TICKS_BEFORE_1970) * NS_PER_TICK);
}

static bool is_directory(const wchar_t *path) {
  DWORD attributes = GetFileAttributesW(path);
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
}

/* As on POSIX, others may read, write or delete the file meanwhile. */
static int open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags) {
  const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  int size = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
  if (!size) return last_error();
  wchar_t *wide = malloc((size_t)size * sizeof *wide);
  if (!wide) return -ENOMEM;
  MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, size);
  HANDLE handle = CreateFileW(wide, access, sharing, NULL, disposition, flags, NULL);
  int fd = handle == INVALID_HANDLE_VALUE ? last_error() : (int)(intptr_t)handle;
  if (fd < 0 && access && is_directory(wide)) fd = -EISDIR;
  free(wide);
  return fd;
}

/* Emptying the file is a step of its own, because CREATE_ALWAYS refuses a hidden file. */
int lg_file_open(const char *path, lg_file_mode mode) {
  if (mode == LG_FILE_READ) return open_handle(path, GENERIC_READ, OPEN_EXISTING, 0);
  DWORD access = FILE_GENERIC_WRITE | FILE_READ_ATTRIBUTES;
  if (mode == LG_FILE_APPEND) return open_handle(path, access & ~FILE_WRITE_DATA, OPEN_ALWAYS, 0);
  int fd = open_handle(path, access, OPEN_ALWAYS, 0);
  if (fd < 0 || GetFileType(handle_of(fd)) != FILE_TYPE_DISK || SetEndOfFile(handle_of(fd)))
    return fd;
  int status = last_error();
  CloseHandle(handle_of(fd));
  return status;
}

int lg_file_describe(int fd, lg_stat *stat) {
  DWORD type = GetFileType(handle_of(fd));
  if (type == FILE_TYPE_CHAR || type == FILE_TYPE_PIPE) {
    *stat =
        (lg_stat){.links = 1, .mode = (type == FILE_TYPE_PIPE ? MODE_PIPE : MODE_DEVICE) | 0666};
    return LG_MEDIUM_FILE;
  }
  BY_HANDLE_FILE_INFORMATION info;
  if (!GetFileInformationByHandle(handle_of(fd), &info)) return last_error();
  uint32_t mode = info.dwFileAttributes & FILE_ATTRIBUTE_READONLY ? 0444 : 0666;
  mode |=
      info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? LG_MODE_DIRECTORY | 0111 : LG_MODE_REGULAR;
  *stat = (lg_stat){.size = joined(info.nFileSizeHigh, info.nFileSizeLow),
                    .inode = joined(info.nFileIndexHigh, info.nFileIndexLow),
                    .device = info.dwVolumeSerialNumber,
                    .links = info.nNumberOfLinks,
                    .accessed_ns = to_ns(info.ftLastAccessTime),
                    .modified_ns = to_ns(info.ftLastWriteTime),
                    .changed_ns = to_ns(info.ftCreationTime), /* as Python's os.stat has it */
                    .mode = mode};
  return LG_MEDIUM_FILE;
}

int lg_path_describe(const char *path, lg_stat *stat) {
  int fd = open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (fd < 0) return fd;
  int medium = lg_file_describe(fd, stat);
  CloseHandle(handle_of(fd));
  return medium < 0 ? medium : 0;
}

int lg_working_directory(char *path, size_t capacity) {
  wchar_t *wide = _wgetcwd(NULL, 0);
  if (!wide) return -errno;
  int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, (int)capacity, NULL, NULL);
  free(wide);
  return size ? 0 : -ERANGE;
}

/* As on NTFS, one letter at a time. The few whose capital has another length in UTF-8 stay. */
void lg_path_fold_case(char *path) {
  for (int size = 0; *path; path += size) {
    for (size = 1; (path[size] & 0xC0) == 0x80;) size++;
    wchar_t letter = 0;
    wchar_t capital = 0;
    char bytes[3];
    if (size == 1 && *path >= 'a' && *path <= 'z') *path = (char)(*path - 'a' + 'A');
    if (size > 1 && MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, size, &letter, 1) &&
        LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, &letter, 1, &capital, 1) &&
        WideCharToMultiByte(CP_UTF8, 0, &capital, 1, bytes, sizeof bytes, NULL, NULL) == size) {
      memcpy(path, bytes, (size_t)size);
    }
  }
}

/* A read that waited on an empty pipe could not be cancelled. */
int lg_file_read(int fd, char *bytes, size_t size) {
  HANDLE handle = handle_of(fd);
  DWORD count = 0;
  bool is_pipe = GetFileType(handle) == FILE_TYPE_PIPE;
  if (is_pipe && PeekNamedPipe(handle, NULL, 0, NULL, &count, NULL) && !count) return -EAGAIN;
  if (ReadFile(handle, bytes, (DWORD)lg_transfer_size(size), &count, NULL)) return (int)count;
  return GetLastError() == ERROR_BROKEN_PIPE ? 0 : last_error();
}

int lg_file_write(int fd, lg_medium medium, const char *bytes, size_t size) {
  (void)medium;
  DWORD count = 0;
  bool wrote = WriteFile(handle_of(fd), bytes, (DWORD)lg_transfer_size(size), &count, NULL);
  return wrote ? (int)count : last_error();
}

/* Only a socket can be adopted, because nothing tells which ways another handle is open. */
int lg_fd_adopt(int fd, int *access) {
  lg_windows_start_sockets();
  if (ioctlsocket(fd, FIONBIO, &(u_long){1})) return -ENOTSOCK;
  *access = LG_READABLE | LG_WRITABLE;
  return LG_MEDIUM_SOCKET;
}

int lg_fd_placeholder(int fd) {
  (void)fd;
  HANDLE event = CreateEventW(NULL, FALSE, FALSE, NULL);
  return event ? (int)(intptr_t)event : -EMFILE;
}

int lg_fd_close(int fd) {
  if (!closesocket(fd)) return 0;
  int error = WSAGetLastError();
  if (error != WSAENOTSOCK && error != WSANOTINITIALISED) return lg_windows_error((DWORD)error);
  return CloseHandle(handle_of(fd)) ? 0 : last_error();
}
#endif
