/* Two loops that exchange notes, on both clocks and hosts. The sanitizers watch what is left. */
#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <ucontext.h>

#include "expect.h"

enum { NOTES = 2000, BIG_BYTES = 3000000, WORK_MS = 5000, STACK_BYTES = 1 << 20 };

static lg_options options;

static void print_situation(void) {
  (void)fprintf(stderr, "host %d, virtual %d", options.host, options.virtual_clock);
}

typedef struct pair {
  lg_loop *loop, *worker;
  lg_peer *near, *far;
  int fds[2];
  FILE *files[2];
  ucontext_t parents_stack, workers_stack;
  pthread_t thread;
  lg_fn script;
  int stop, received;
  int64_t exited_ns;
} pair;

static char zeros[BIG_BYTES];

/* A note's size, plus one, stands for it. Only one loop at a time gets any. */
static void *size_of(size_t size, char **room) {
  static char discarded[BIG_BYTES];
  *room = discarded;
  return (void *)(size + 1);
}

static size_t nth_size(int index) { return index == NOTES / 2 ? BIG_BYTES : (size_t)index; }

static pair *simulated;

static void *run_worker(void *data) {
  pair *both = data;
  if (options.virtual_clock) {
    both->stop = lg_peer_join(both->worker);
  } else {
    int files[] = {fileno(both->files[1]), fileno(both->files[0])};
    EXPECT(!lg_loop_new(&both->worker, &options));
    both->stop = lg_peer_open(both->worker, both->fds[1], files, size_of, &both->far);
  }
  if (!both->stop) {
    EXPECT(!lg_loop_script(both->worker, CALLBACK(both->script, both)));
    both->stop = lg_loop_run(both->worker, NULL);
  }
  lg_loop_free(both->worker);
  return NULL;
}

static void run_simulated_worker(void) { run_worker(simulated); }

static bool switch_stack(lg_loop *caller, lg_loop *worker) {
  EXPECT(lg_loop_check(caller) == LG_ETHREAD); /* Nobody may use a paused loop. */
  ucontext_t *stacks[] = {&simulated->parents_stack, &simulated->workers_stack};
  return !swapcontext(stacks[caller == worker], stacks[caller != worker]);
}

static void join_worker(pair *both) {
  if (options.virtual_clock) return;
  EXPECT(!pthread_join(both->thread, NULL) && !fclose(both->files[0]) && !fclose(both->files[1]));
}

static lg_result count(lg_loop *loop, const lg_callback *self, lg_result input) {
  pair *both = self->data;
  EXPECT((size_t)input.value == nth_size(both->received++) + 1);
  return LG_OK(NULL);
}

static lg_result exited(lg_loop *loop, const lg_callback *self, lg_result input) {
  pair *both = self->data;
  EXPECT(!lg_peer_backlog(both->near));
  both->exited_ns = lg_now_ns(loop);
  return LG_OK(NULL);
}

static void start(pair *both, lg_fn script) {
  *both = (pair){.script = script, .exited_ns = -1};
  EXPECT(!lg_loop_new(&both->loop, &options));
  if (options.virtual_clock) {
    static char stack[STACK_BYTES];
    simulated = both;
    EXPECT(!lg_loop_new(&both->worker, &options) && !getcontext(&both->workers_stack));
    both->workers_stack.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    both->workers_stack.uc_link = &both->parents_stack;
    makecontext(&both->workers_stack, run_simulated_worker, 0);
    EXPECT(lg_peer_branch(both->loop, both->worker, size_of, switch_stack, &both->near,
                          &both->far) == 1);
  } else {
    EXPECT((both->files[0] = tmpfile()) && (both->files[1] = tmpfile()));
    int files[] = {fileno(both->files[0]), fileno(both->files[1])};
    EXPECT(!socketpair(AF_UNIX, SOCK_STREAM, 0, both->fds));
    EXPECT(!lg_peer_open(both->loop, both->fds[0], files, size_of, &both->near));
    EXPECT(!pthread_create(&both->thread, NULL, run_worker, both));
  }
  EXPECT(!lg_peer_on(both->near, LG_NOTE_MESSAGE, CALLBACK(count, both)));
  EXPECT(!lg_peer_on(both->near, LG_NOTE_EXIT, CALLBACK(exited, both)));
  EXPECT(!lg_peer_listen(both->near, true) && !lg_peer_set_ref(both->near, true));
}

static lg_result send_all(lg_loop *loop, const lg_callback *self, lg_result input) {
  const pair *both = self->data;
  for (int i = 0; i < NOTES; i++) {
    EXPECT(!lg_peer_send(both->far, LG_NOTE_MESSAGE, zeros, nth_size(i)));
  }
  EXPECT(lg_peer_send(both->far, LG_NOTE_EXIT, NULL, 0) == -EINVAL);
  if (options.virtual_clock) EXPECT(!lg_block(loop, WORK_MS));
  return LG_OK(NULL);
}

static void test_notes_come_whole_and_before_the_exit(void) {
  pair both;
  start(&both, send_all);
  EXPECT(lg_loop_run(both.loop, NULL) == LG_STOP_DONE);
  join_worker(&both);
  EXPECT(both.stop == LG_STOP_DONE);
  EXPECT(both.received == NOTES && both.exited_ns >= 0);
  if (options.virtual_clock) EXPECT(both.exited_ns == WORK_MS * LG_NS_PER_MS);
  lg_loop_free(both.loop);
}

static void test_closing_with_notes_under_way(void) {
  pair both;
  start(&both, send_all);
  EXPECT(!lg_peer_send(both.near, LG_NOTE_MESSAGE, zeros, BIG_BYTES));
  if (options.virtual_clock) EXPECT(!lg_peer_cancel(both.near) && both.stop == -ECANCELED);
  lg_loop_free(both.loop);
  join_worker(&both);
  EXPECT(!both.received);
}

static lg_result spin(lg_loop *loop, const lg_callback *self, lg_result input) {
  while (lg_block(loop, 1) != -ECANCELED) continue;
  return (lg_result){LG_ABORT, NULL};
}

static void test_cancelling_an_endless_callback(void) {
  pair both;
  start(&both, spin);
  EXPECT(!lg_block(both.loop, WORK_MS) && !lg_peer_cancel(both.near));
  EXPECT(both.stop == LG_STOP_INTERRUPTED);
  EXPECT(lg_loop_run(both.loop, NULL) == LG_STOP_DONE);
  EXPECT(both.exited_ns == WORK_MS * LG_NS_PER_MS);
  lg_loop_free(both.loop);
}

static void test_a_worker_that_is_freed_before_it_starts(void) {
  pair both;
  start(&both, spin);
  lg_loop_free(both.worker);
  EXPECT(lg_loop_run(both.loop, NULL) == LG_STOP_DONE && both.exited_ns == 0);
  lg_loop_free(both.loop);
}

int main(void) {
  for (int i = 0; i < 4; i++) {
    options = (lg_options){.host = (lg_host_kind)(i % 2), .virtual_clock = i / 2, .record = true};
    test_notes_come_whole_and_before_the_exit();
    test_closing_with_notes_under_way();
    if (!options.virtual_clock) continue;
    test_cancelling_an_endless_callback();
    test_a_worker_that_is_freed_before_it_starts();
  }
  return 0;
}
