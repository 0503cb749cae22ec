/* Time and threads on Windows. */
#include "platform/platform.h"

#ifdef LG_WINDOWS
#include <process.h>
#include <stdlib.h>

#include "platform/windows/win32.h"

enum { STACK_BYTES = 8 << 20, NS_PER_MS = 1000000 };

_Static_assert(sizeof(lg_lock) == sizeof(SRWLOCK) && sizeof(lg_lock) == sizeof(CONDITION_VARIABLE),
               "each is one pointer, which starts as NULL");

int64_t lg_monotonic_ns(void) {
  LARGE_INTEGER ticks;
  LARGE_INTEGER per_second;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&per_second);
  return ticks.QuadPart / per_second.QuadPart * LG_NS_PER_SECOND +
         ticks.QuadPart % per_second.QuadPart * LG_NS_PER_SECOND / per_second.QuadPart;
}

/* Rounding down turns a fraction of a millisecond into a yield, and not into a tick of 16 ms. */
void lg_sleep_ns(int64_t duration_ns) { Sleep((DWORD)(duration_ns / NS_PER_MS)); }

unsigned lg_forks;

void lg_watch_forks(void) {}

uintptr_t lg_thread_id(void) { return GetCurrentThreadId(); }

typedef struct thread_start {
  void *(*run)(void *);
  void *data;
} thread_start;

static unsigned __stdcall run_thread(void *argument) {
  thread_start start = *(thread_start *)argument;
  free(argument);
  start.run(start.data);
  return 0;
}

int lg_thread_start(lg_thread *thread, void *(*run)(void *), void *data) {
  thread_start *start = malloc(sizeof *start);
  if (!start) return -ENOMEM;
  *start = (thread_start){run, data};
  *thread = (lg_thread)_beginthreadex(NULL, STACK_BYTES, run_thread, start,
                                      STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  if (*thread) return 0;
  free(start);
  return -EAGAIN;
}

void lg_thread_join(lg_thread thread) {
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}

void lg_thread_detach(lg_thread thread) { CloseHandle(thread); }

void lg_lock_init(lg_lock *lock) { InitializeSRWLock((SRWLOCK *)lock); }
void lg_lock_acquire(lg_lock *lock) { AcquireSRWLockExclusive((SRWLOCK *)lock); }
void lg_lock_release(lg_lock *lock) { ReleaseSRWLockExclusive((SRWLOCK *)lock); }
void lg_lock_destroy(lg_lock *lock) { (void)lock; }

void lg_condition_init(lg_condition *condition) {
  InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}
void lg_condition_wait(lg_condition *condition, lg_lock *lock) {
  SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)lock, INFINITE, 0);
}
void lg_condition_wake_one(lg_condition *condition) {
  WakeConditionVariable((CONDITION_VARIABLE *)condition);
}
void lg_condition_wake_all(lg_condition *condition) {
  WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}
void lg_condition_destroy(lg_condition *condition) { (void)condition; }
#endif
