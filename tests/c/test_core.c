/* The C API without a binding: lifetimes, promises, errors, limits and the recording. */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "expect.h"

enum { CHAIN = 1000000, POSTS = 1000 };

static const char *test_name;
static char heard[32];

static void print_situation(void) { (void)fprintf(stderr, "%s, heard \"%s\"", test_name, heard); }

static lg_result note(lg_loop *loop, const lg_callback *self, lg_result input) {
  strncat(heard, self->data ? self->data : input.value, sizeof heard - strlen(heard) - 1);
  return input;
}

static lg_result fail(lg_loop *loop, const lg_callback *self, lg_result input) {
  return LG_FAIL(self->data);
}

static lg_result free_timer(lg_loop *loop, const lg_callback *self, lg_result input) {
  if (self->args) EXPECT(!lg_timer_clear(loop, self->data));
  free(self->data);
  return note(loop, &CALLBACK(note, "f"), input);
}

static void a_timer_may_be_freed_in_its_last_callback(lg_loop *loop) {
  lg_timer *timers[3];
  for (int i = 0; i < 3; i++) {
    EXPECT((timers[i] = malloc(sizeof(lg_timer))));
    lg_timer_init(timers[i], NULL);
  }
  lg_callback clear_and_free = {.fn = free_timer, .data = timers[2], .args = "clear"};
  EXPECT(!lg_set_timeout(loop, timers[0], 1, CALLBACK(free_timer, timers[0])));
  EXPECT(!lg_set_immediate(loop, timers[1], CALLBACK(free_timer, timers[1])));
  EXPECT(!lg_set_interval(loop, timers[2], 1, clear_and_free));
  EXPECT(lg_set_timeout(loop, timers[0], 1, CALLBACK(note, "busy")) == -EBUSY);
  EXPECT(lg_loop_run(loop, NULL) == LG_STOP_DONE && !strcmp(heard, "fff"));
}

static lg_promise *chain_from(lg_promise *promise) {
  lg_promise_retain(promise);
  for (int i = 0; i < CHAIN; i++) {
    lg_promise *next = NULL;
    EXPECT(!lg_promise_then(promise, LG_ON_REJECTED, CALLBACK(note, "never"), &next));
    lg_promise_release(promise);
    promise = next;
  }
  return promise;
}

static void a_long_chain_is_dropped_without_recursion(lg_loop *loop) {
  lg_promise *first = lg_promise_new(loop);
  lg_promise *last = chain_from(first);
  lg_promise_release(first);
  EXPECT(last->state == LG_PENDING);
  lg_promise_release(last);
}

static void combinators_and_finally_pass_outcomes_on(lg_loop *loop) {
  lg_promise *any = lg_promise_new(loop);
  lg_promise *after = NULL;
  EXPECT(!lg_gather_begin(any, LG_ANY, (lg_callback){0}));
  EXPECT(!lg_gather_add(any, LG_FAIL("x")) && !lg_gather_add(any, LG_OK("v")));
  EXPECT(!lg_gather_end(any));
  EXPECT(!lg_promise_finally(any, CALLBACK(note, "f"), &after));
  EXPECT(!lg_promise_then(after, LG_ON_FULFILLED, CALLBACK(note, NULL), NULL));
  lg_promise_release(any);
  lg_promise_release(after);
  EXPECT(lg_loop_run(loop, NULL) == LG_STOP_DONE && !strcmp(heard, "fv"));
}

static void an_unheard_error_stops_the_run_and_loses_nothing(lg_loop *loop) {
  EXPECT(!lg_next_tick(loop, CALLBACK(fail, "error")) && !lg_next_tick(loop, CALLBACK(note, "t")));
  EXPECT(lg_loop_run(loop, NULL) == LG_STOP_FAILED && !*heard);
  EXPECT(!strcmp(lg_loop_take_error(loop), "error"));

  EXPECT(lg_loop_run(loop, NULL) == LG_STOP_DONE && !strcmp(heard, "t"));
}

static void limits_stop_a_run_and_a_replay_sees_the_same_queues(lg_loop *loop) {
  lg_timer interval;
  lg_entries live;
  lg_entries replayed;
  lg_timer_init(&interval, NULL);
  EXPECT(!lg_set_interval(loop, &interval, 10, (lg_callback){note, "i", .label = "beat"}));
  EXPECT(lg_loop_run(loop, &(lg_limits){.deadline_ns = LG_NEVER, .max_steps = 2}) == LG_STOP_STEPS);
  EXPECT(lg_loop_run(loop, &(lg_limits){.deadline_ns = 45 * LG_NS_PER_MS}) == LG_STOP_DEADLINE);
  EXPECT(!strcmp(heard, "iiii") && lg_now_ns(loop) == 45 * LG_NS_PER_MS);

  lg_recording recording = lg_loop_recording(loop);
  EXPECT(!lg_loop_entries(loop, &live) && live.count == 1);
  lg_replay replay = {lg_host_of(LG_HOST_NODE), recording.events,
                      calloc(recording.count + 1, sizeof(lg_event_index)), recording.count};
  EXPECT(!lg_replay_prepare(&replay));
  EXPECT(!lg_replay_queues(&replay, recording.count, lg_now_ns(loop), &replayed));
  free(replay.index);
  EXPECT(replayed.count == 1 && replayed.items->id == live.items->id);
  EXPECT(replayed.items->queue == LG_QUEUE_WAITING && live.items->due_ns == 50 * LG_NS_PER_MS);
  EXPECT(!strcmp(lg_loop_label(loop, recording.events[live.items->id].site), "beat"));
  lg_entries_free(loop, &live);
  lg_entries_free(NULL, &replayed);
  EXPECT(!lg_loop_close(loop) && !lg_timer_is_pending(&interval));
  EXPECT(lg_next_tick(loop, CALLBACK(note, "late")) == LG_ECLOSED);
}

static lg_result count_call(lg_loop *loop, const lg_callback *self, lg_result input) {
  ++*(int *)self->data;
  return LG_OK(NULL);
}

static int posts_run;

static void *post_all(void *loop) {
  EXPECT(lg_queue_microtask(loop, CALLBACK(note, "never")) == LG_ETHREAD);
  for (int i = 0; i < POSTS; i++) EXPECT(!lg_post(loop, CALLBACK(count_call, &posts_run)));
  return NULL;
}

static void another_thread_may_only_post(lg_loop *loop) {
  pthread_t thread;
  EXPECT(!pthread_create(&thread, NULL, post_all, loop) && !pthread_join(thread, NULL));
  EXPECT(lg_loop_run(loop, NULL) == LG_STOP_DONE && posts_run == POSTS);
}

static void run_test(void (*test)(lg_loop *), const char *name) {
  lg_loop *loop = NULL;
  test_name = name;
  *heard = 0;
  EXPECT(!lg_loop_new(&loop, &(lg_options){.virtual_clock = true, .record = true}));
  test(loop);
  lg_loop_free(loop);
}
#define RUN(test) run_test(test, #test)

int main(void) {
  RUN(a_timer_may_be_freed_in_its_last_callback);
  RUN(a_long_chain_is_dropped_without_recursion);
  RUN(combinators_and_finally_pass_outcomes_on);
  RUN(an_unheard_error_stops_the_run_and_loses_nothing);
  RUN(limits_stop_a_run_and_a_replay_sees_the_same_queues);
  RUN(another_thread_may_only_post);
  return 0;
}
