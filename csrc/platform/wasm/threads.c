/* Time where there is no operating system. There is one thread, so a lock has nothing to do. */
#include "platform/platform.h"

#ifdef LG_WASM
#include <time.h>

/* Standard C has only the calendar's clock, which may be set back. */
int64_t lg_monotonic_ns(void) {
  static int64_t latest_ns, set_back_ns;
  struct timespec time = {0};
  (void)timespec_get(&time, TIME_UTC);
  int64_t now_ns = time.tv_sec * LG_NS_PER_SECOND + time.tv_nsec + set_back_ns;
  if (now_ns < latest_ns) {
    set_back_ns += latest_ns - now_ns;
  } else {
    latest_ns = now_ns;
  }
  return latest_ns;
}

/* Nothing could wake a sleeper, so this spins. */
void lg_sleep_ns(int64_t duration_ns) {
  for (int64_t end_ns = lg_monotonic_ns() + duration_ns; lg_monotonic_ns() < end_ns;) continue;
}

unsigned lg_forks;

void lg_watch_forks(void) {}

uintptr_t lg_thread_id(void) { return 1; }

int lg_thread_start(lg_thread *thread, void *(*run)(void *), void *data) {
  (void)thread, (void)run, (void)data;
  return -ENOTSUP;
}

void lg_thread_join(lg_thread thread) { (void)thread; }
void lg_thread_detach(lg_thread thread) { (void)thread; }

void lg_lock_init(lg_lock *lock) { (void)lock; }
void lg_lock_acquire(lg_lock *lock) { (void)lock; }
void lg_lock_release(lg_lock *lock) { (void)lock; }
void lg_lock_destroy(lg_lock *lock) { (void)lock; }

void lg_condition_init(lg_condition *condition) { (void)condition; }
void lg_condition_wait(lg_condition *condition, lg_lock *lock) { (void)condition, (void)lock; }
void lg_condition_wake_one(lg_condition *condition) { (void)condition; }
void lg_condition_wake_all(lg_condition *condition) { (void)condition; }
void lg_condition_destroy(lg_condition *condition) { (void)condition; }
#endif
