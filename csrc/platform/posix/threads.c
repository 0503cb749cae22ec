/* Time and threads on POSIX. */
#include "platform/platform.h"

#ifdef LG_POSIX
#include <time.h>

/* Some systems would give a thread only half a megabyte. */
#define STACK_BYTES ((size_t)8 << 20)

int64_t lg_monotonic_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * LG_NS_PER_SECOND + time.tv_nsec;
}

void lg_sleep_ns(int64_t duration_ns) {
  struct timespec pause = {duration_ns / LG_NS_PER_SECOND, duration_ns % LG_NS_PER_SECOND};
  nanosleep(&pause, NULL);
}

unsigned lg_forks;

static void count_fork(void) { lg_forks++; }

static void start_counting_forks(void) { pthread_atfork(NULL, NULL, count_fork); }

void lg_watch_forks(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_counting_forks);
}

int lg_thread_start(lg_thread *thread, void *(*run)(void *), void *data) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  int error = pthread_create(thread, &attributes, run, data);
  pthread_attr_destroy(&attributes);
  return -error;
}

void lg_thread_join(lg_thread thread) { pthread_join(thread, NULL); }
void lg_thread_detach(lg_thread thread) { pthread_detach(thread); }

void lg_lock_init(lg_lock *lock) { pthread_mutex_init(lock, NULL); }
void lg_lock_acquire(lg_lock *lock) { pthread_mutex_lock(lock); }
void lg_lock_release(lg_lock *lock) { pthread_mutex_unlock(lock); }
void lg_lock_destroy(lg_lock *lock) { pthread_mutex_destroy(lock); }

void lg_condition_init(lg_condition *condition) { pthread_cond_init(condition, NULL); }
void lg_condition_wait(lg_condition *condition, lg_lock *lock) {
  pthread_cond_wait(condition, lock);
}
void lg_condition_wake_one(lg_condition *condition) { pthread_cond_signal(condition); }
void lg_condition_wake_all(lg_condition *condition) { pthread_cond_broadcast(condition); }
void lg_condition_destroy(lg_condition *condition) { pthread_cond_destroy(condition); }
#endif
