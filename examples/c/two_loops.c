/* Two loops on two threads. One counts primes, while the other's timer stays on time.
 *
 *   cc two_loops.c -pthread $(loopglass --cflags --libs) -o two_loops && ./two_loops
 *
 * lg_post is the one call that may cross threads: it wakes a loop and runs a callback there. */
#include <loopglass.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { TICK_MS = 10, JOB_COUNT = 3 };

typedef struct job {
  long limit, primes;
} job;

/* Each member is used by one thread at a time: a post hands it over. */
static struct {
  lg_loop *main_loop, *worker_loop;
  job jobs[JOB_COUNT];
  lg_timer ticker;
  int ticks;
} program = {.jobs = {{.limit = 1000}, {.limit = 100000}, {.limit = 1000000}}};

static void must(int status) {
  if (status >= 0) return;
  (void)fprintf(stderr, "two_loops: %s\n", lg_strerror(status));
  abort();
}

/* ---- On the worker's thread ---- */

static lg_result show_answer(lg_loop *loop, const lg_callback *self, lg_result input);
static lg_result hand_out_jobs(lg_loop *loop, const lg_callback *self, lg_result input);

static bool is_prime(long number) {
  for (long divisor = 2; divisor * divisor <= number; divisor++) {
    if (number % divisor == 0) return false;
  }
  return true;
}

static lg_result count_primes(lg_loop *loop, const lg_callback *self, lg_result input) {
  job *asked = self->data;
  for (long number = 2; number < asked->limit; number++) asked->primes += is_prime(number);
  must(lg_post(program.main_loop, (lg_callback){.fn = show_answer, .data = asked}));
  return LG_OK(NULL);
}

static lg_result finish(lg_loop *loop, const lg_callback *self, lg_result input) {
  must(lg_loop_hold(loop, false));
  return LG_OK(NULL);
}

/* A loop belongs to the thread that makes it. The hold keeps it waiting for posts. */
static void *run_worker(void *unused) {
  must(lg_loop_new(&program.worker_loop, NULL));
  must(lg_loop_hold(program.worker_loop, true));
  must(lg_post(program.main_loop, (lg_callback){.fn = hand_out_jobs}));
  must(lg_loop_run(program.worker_loop, NULL));
  must(lg_loop_close(program.worker_loop));
  return NULL;
}

/* ---- On the main thread ---- */

static lg_result tick(lg_loop *loop, const lg_callback *self, lg_result input) {
  program.ticks++;
  return LG_OK(NULL);
}

static lg_result hand_out_jobs(lg_loop *loop, const lg_callback *self, lg_result input) {
  for (int i = 0; i < JOB_COUNT; i++) {
    must(lg_post(program.worker_loop, (lg_callback){.fn = count_primes, .data = &program.jobs[i]}));
  }
  return LG_OK(NULL);
}

static lg_result show_answer(lg_loop *loop, const lg_callback *self, lg_result input) {
  const job *answered = self->data;
  printf("%ld primes below %ld\n", answered->primes, answered->limit);
  if (answered == &program.jobs[JOB_COUNT - 1]) {
    must(lg_timer_clear(loop, &program.ticker));
    must(lg_post(program.worker_loop, (lg_callback){.fn = finish}));
  }
  return LG_OK(NULL);
}

int main(void) {
  must(lg_loop_new(&program.main_loop, NULL));
  lg_timer_init(&program.ticker, NULL);
  must(lg_set_interval(program.main_loop, &program.ticker, TICK_MS, (lg_callback){.fn = tick}));

  pthread_t thread;
  must(-pthread_create(&thread, NULL, run_worker, NULL));
  must(lg_loop_run(program.main_loop, NULL));
  printf("meanwhile the main loop ticked %d times\n", program.ticks);

  /* A loop may be freed only once nobody can post to it. */
  must(-pthread_join(thread, NULL));
  lg_loop_free(program.worker_loop);
  lg_loop_free(program.main_loop);
  return 0;
}
