// Preloaded into real Node to make it a repeatable and quick oracle. Linux only.
//
// JavaScript gives its orders by asking whether a path under /loopglass-oracle/ exists:
//   start      from here on, the main thread's monotonic clock is a counter
//   block/MS   move the counter on
//   fork       true in a copy of the process; false in the original, once the copy has ended
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
  NS_PER_TURN = 1000,
  NS_PER_MS = 1000000,
  NS_PER_S = 1000000000,
  PROGRAM_LIMIT_S = 30,
  REQUEST_WORDS = 64,
  KERNEL_SIGSET_BYTES = 8,
};

static const char ORDER_PREFIX[] = "/loopglass-oracle/";

// The little that is needed of Node's own libuv, so that building this needs no headers.
typedef struct {
  void *data;
  unsigned active_handles;
  void *handles[2];
  unsigned active_requests;
} uv_loop_head;

uv_loop_head *uv_default_loop(void);
uv_loop_head *uv_loop_new(void);
int uv_backend_fd(const uv_loop_head *loop);
int uv_loop_fork(uv_loop_head *loop);
int uv_queue_work(uv_loop_head *loop, void *request, void (*work)(void *), void *done);
int uv_run(uv_loop_head *loop, int mode);

// Only the thread that gave the order sees the counter.
static _Thread_local bool is_virtual;
static int64_t now_ns;
static bool is_copy;

int clock_gettime(clockid_t clock, struct timespec *time) {
  if (!is_virtual || (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE)) {
    return (int)syscall(SYS_clock_gettime, clock, time);
  }
  *time = (struct timespec){.tv_sec = now_ns / NS_PER_S, .tv_nsec = now_ns % NS_PER_S};
  return 0;
}

static int wait_for_events(int epoll, struct epoll_event *events, int capacity, int timeout_ms,
                           const sigset_t *mask) {
  return (int)syscall(SYS_epoll_pwait, epoll, events, capacity, timeout_ms, mask,
                      KERNEL_SIGSET_BYTES);
}

static void do_nothing(void *request) { (void)request; }

// File operations take no time. The pool has one thread, so a job of our own comes after them all.
static void wait_for_pool(void) {
  static uv_loop_head *own_loop;
  static void *request[REQUEST_WORDS];
  if (!own_loop) own_loop = uv_loop_new();
  if (uv_queue_work(own_loop, (void *)request, do_nothing, NULL) != 0) abort();
  uv_run(own_loop, 0);
}

int epoll_pwait(int epoll, struct epoll_event *events, int capacity, int timeout_ms,
                const sigset_t *mask) {
  if (!is_virtual || timeout_ms < 0 || epoll != uv_backend_fd(uv_default_loop())) {
    return wait_for_events(epoll, events, capacity, timeout_ms, mask);
  }
  if (uv_default_loop()->active_requests) wait_for_pool();
  int ready = wait_for_events(epoll, events, capacity, 0, mask);
  if (ready == 0 && timeout_ms > 0) {
    now_ns = (now_ns / NS_PER_MS + timeout_ms) * NS_PER_MS;
  } else {
    now_ns += NS_PER_TURN;
  }
  return ready;
}

// Older releases of libuv sleep in this one.
int epoll_wait(int epoll, struct epoll_event *events, int capacity, int timeout_ms) {
  return epoll_pwait(epoll, events, capacity, timeout_ms, NULL);
}

static void start_clock(void) {
  struct timespec real;
  clock_gettime(CLOCK_MONOTONIC, &real);
  now_ns = (real.tv_sec + 1) * NS_PER_S;
  is_virtual = true;
}

// V8 asks that its heap be left out of forked copies, which here need it.
int madvise(void *start, size_t size, int advice) {
  return advice == MADV_DONTFORK ? 0 : (int)syscall(SYS_madvise, start, size, advice);
}

// A copy has only the thread that forked, so on its way out there is nobody to wait for.
int pthread_join(pthread_t thread, void **result) {
  int (*join)(pthread_t, void **) = dlsym(RTLD_NEXT, "pthread_join");
  return is_copy ? 0 : join(thread, result);
}

// The lost threads still count as users of these two, which hold nothing that needs releasing.
int pthread_cond_destroy(pthread_cond_t *condition) {
  (void)condition;
  return 0;
}

int pthread_mutex_destroy(pthread_mutex_t *mutex) {
  (void)mutex;
  return 0;
}

// Starting Node costs far more than a program does, so each runs in a copy of one started process.
static bool fork_node(void) {
  pid_t copy = fork();
  if (copy == 0) {
    if (uv_loop_fork(uv_default_loop()) != 0) abort();
    is_copy = true;
    alarm(PROGRAM_LIMIT_S);
    return true;
  }
  int status = 0;
  if (copy < 0 || waitpid(copy, &status, 0) < 0) abort();
  dprintf(STDOUT_FILENO, "\f%d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
  return false;
}

static bool obey(const char *order) {
  if (strcmp(order, "fork") == 0) return fork_node();
  if (strcmp(order, "start") == 0) {
    start_clock();
  } else {
    now_ns += strtol(order + strlen("block/"), NULL, 10) * NS_PER_MS;
  }
  return true;
}

int access(const char *path, int mode) {
  if (strncmp(path, ORDER_PREFIX, strlen(ORDER_PREFIX)) != 0) {
    return faccessat(AT_FDCWD, path, mode, 0);
  }
  if (obey(path + strlen(ORDER_PREFIX))) return 0;
  errno = ENOENT;
  return -1;
}
