/* Two loops that exchange notes, on both clocks and hosts. The sanitizers watch what is left. */
#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>

#include "expect.h"

enum { NOTES = 2000, BIG_BYTES = 3000000, WORK_MS = 5000 };

static lg_options options;

static void print_situation(void) {
  (void)fprintf(stderr, "host %d, virtual %d", options.host, options.virtual_clock);
}

typedef struct pair {
  lg_loop *loop;
  lg_peer *near, *far;
  int fds[2];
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

static void *run_worker(void *data) {
  pair *both = data;
  lg_loop *loop = NULL;
  EXPECT(!lg_loop_new(&loop, &options));
  both->stop = options.virtual_clock ? lg_peer_join(loop, both->far)
                                     : lg_peer_open(loop, both->fds[1], size_of, &both->far);
  if (!both->stop) {
    EXPECT(!lg_loop_script(loop, CALLBACK(both->script, both)));
    both->stop = lg_loop_run(loop, NULL);
    EXPECT(!lg_peer_flush(both->far));
  }
  lg_loop_free(loop);
  return NULL;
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
    EXPECT(lg_peer_branch(both->loop, size_of, &both->near, &both->far) == 1);
  } else {
    EXPECT(!socketpair(AF_UNIX, SOCK_STREAM, 0, both->fds));
    EXPECT(!lg_peer_open(both->loop, both->fds[0], size_of, &both->near));
  }
  EXPECT(!lg_peer_on(both->near, LG_NOTE_MESSAGE, CALLBACK(count, both)));
  EXPECT(!lg_peer_on(both->near, LG_NOTE_EXIT, CALLBACK(exited, both)));
  EXPECT(!lg_peer_listen(both->near, true) && !lg_peer_set_ref(both->near, true));
  EXPECT(!pthread_create(&both->thread, NULL, run_worker, both));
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
  EXPECT(!pthread_join(both.thread, NULL) && both.stop == LG_STOP_DONE);
  EXPECT(both.received == NOTES && both.exited_ns >= 0);
  if (options.virtual_clock) EXPECT(both.exited_ns == WORK_MS * LG_NS_PER_MS);
  lg_loop_free(both.loop);
}

static void test_closing_with_notes_under_way(void) {
  pair both;
  start(&both, send_all);
  EXPECT(!lg_peer_send(both.near, LG_NOTE_MESSAGE, zeros, BIG_BYTES));
  lg_loop_free(both.loop);
  EXPECT(!pthread_join(both.thread, NULL) && !both.received);
}

static lg_result spin(lg_loop *loop, const lg_callback *self, lg_result input) {
  while (lg_block(loop, 1) != -ECANCELED) continue;
  return (lg_result){LG_ABORT, NULL};
}

static void test_cancelling_an_endless_callback(void) {
  pair both;
  start(&both, spin);
  EXPECT(!lg_block(both.loop, WORK_MS) && !lg_peer_cancel(both.near));
  EXPECT(!pthread_join(both.thread, NULL) && both.stop == LG_STOP_INTERRUPTED);
  EXPECT(lg_loop_run(both.loop, NULL) == LG_STOP_DONE);
  EXPECT(both.exited_ns == WORK_MS * LG_NS_PER_MS);
  lg_loop_free(both.loop);
}

static void test_an_end_that_no_loop_joins(void) {
  pair both = {.exited_ns = -1};
  EXPECT(!lg_loop_new(&both.loop, &options));
  EXPECT(lg_peer_branch(both.loop, size_of, &both.near, &both.far) == 1);
  EXPECT(!lg_peer_on(both.near, LG_NOTE_EXIT, CALLBACK(exited, &both)));
  EXPECT(!lg_peer_set_ref(both.near, true));
  lg_peer_release(both.far);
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
    test_an_end_that_no_loop_joins();
  }
  return 0;
}
