/* Time, threads and memory, as the operating system provides them. Only this folder and io/real/
 * include the system's headers. Every build compiles every file, and exactly one of these three is
 * set:
 *
 *   LG_POSIX    Linux, macOS and their like.
 *   LG_WINDOWS  Windows.
 *   LG_WASM     No operating system: standard C alone, which is enough for a simulation.
 *               Emscripten gets this, and so does any build with -DLG_SIMULATION_ONLY.
 *
 * A function that can fail returns a negated errno. */
#ifndef LG_PLATFORM_H
#define LG_PLATFORM_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(LG_SIMULATION_ONLY) || defined(__wasm__)
#define LG_WASM 1
#elif defined(_WIN32)
#define LG_WINDOWS 1
#else
#define LG_POSIX 1
#ifdef __linux__
#define LG_LINUX 1
#endif
#endif

#define LG_NS_PER_SECOND INT64_C(1000000000)

#ifdef LG_POSIX
#include <pthread.h>

typedef pthread_t lg_thread;
typedef pthread_mutex_t lg_lock;
typedef pthread_cond_t lg_condition;
#else
typedef void *lg_thread;
typedef struct lg_lock {
  void *state;
} lg_lock, lg_condition;
#endif

/* Reads a clock that never goes back. */
int64_t lg_monotonic_ns(void);
/* Sleeps for about that long. A signal may end it early. */
void lg_sleep_ns(int64_t duration_ns);

enum { LG_LARGE_BLOCK_BYTES = 2 << 20 };
/* That many bytes, which the caller is about to fill. free() gives them back. */
void *lg_allocate_large_block(void);

/* How many forks lie between this process and the first one that called lg_watch_forks. */
extern unsigned lg_forks;
void lg_watch_forks(void);

/* No two running threads have the same identity. */
#ifdef LG_POSIX
static inline uintptr_t lg_thread_id(void) { return (uintptr_t)pthread_self(); }
#else
uintptr_t lg_thread_id(void);
#endif

/* The thread gets a stack that is large enough for an interpreter. -ENOTSUP under LG_WASM. */
int lg_thread_start(lg_thread *thread, void *(*run)(void *), void *data);
void lg_thread_join(lg_thread thread);
void lg_thread_detach(lg_thread thread);

void lg_lock_init(lg_lock *lock);
void lg_lock_acquire(lg_lock *lock);
void lg_lock_release(lg_lock *lock);
void lg_lock_destroy(lg_lock *lock);

void lg_condition_init(lg_condition *condition);
/* Releases the lock while it waits, and may return for no reason. */
void lg_condition_wait(lg_condition *condition, lg_lock *lock);
void lg_condition_wake_one(lg_condition *condition);
void lg_condition_wake_all(lg_condition *condition);
void lg_condition_destroy(lg_condition *condition);

#endif
