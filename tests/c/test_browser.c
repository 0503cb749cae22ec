/* Random use of the browser host and of ports, closed at a random step. The sanitizers watch what
 * is left behind, and at each step the recording must rebuild the live queues. */
#include <errno.h>

#include "expect.h"

enum { RUNS = 400, TIMERS = 6, HANDLES = 6, PORTS = 6, BUDGET = 120, MAX_STEPS = 150 };

static uint64_t seed, random_state;
static int budget;
static bool on_browser;
static lg_timer timers[TIMERS];
static lg_job *handles[HANDLES];
static lg_port *ports[PORTS];

static void print_situation(void) { (void)fprintf(stderr, "seed %llu", (unsigned long long)seed); }

static unsigned pick(unsigned options) {
  random_state = random_state * UINT64_C(6364136223846793005) + 1;
  return (unsigned)(random_state >> 33) % options;
}

static double any_delay(void) {
  static const double delays[] = {0, 0, 1, 2, 10, 10, 20, 33, 40};
  return delays[pick(sizeof delays / sizeof *delays)];
}

static lg_result act(lg_loop *loop, const lg_callback *self, lg_result input);

static lg_callback acting(void *handle) { return (lg_callback){.fn = act, .data = handle}; }

static void use_timer(lg_loop *loop) {
  lg_timer *timer = &timers[pick(TIMERS)];
  unsigned use = pick(4);
  EXPECT(!(use ? lg_timer_clear : lg_timer_refresh)(loop, timer));
  if (use == 1) EXPECT(!lg_set_timeout(loop, timer, any_delay(), acting(NULL)));
  if (use == 2) EXPECT(!lg_set_interval(loop, timer, any_delay(), acting(NULL)));
}

static void use_port(lg_loop *loop) {
  unsigned index = pick(PORTS);
  lg_port *port = ports[index];
  unsigned use = pick(12);
  if (!port && !ports[index ^ 1U]) {
    EXPECT(!lg_channel_new(loop, &ports[index], &ports[index ^ 1U]));
  } else if (port && use == 0) {
    lg_port_release(port);
    ports[index] = NULL;
  } else if (port && use == 1) {
    EXPECT(!lg_port_close(port));
  } else if (port && use == 2) {
    EXPECT(lg_port_on_close(port, acting(NULL)) == (on_browser ? LG_EHOST : 0));
  } else if (port) {
    EXPECT(!(use < 6 ? lg_port_start(port, use > 3) : lg_port_post(port, acting(NULL))));
  }
}

static void use_handle(lg_loop *loop) {
  lg_job **handle = &handles[pick(HANDLES)];
  lg_callback callback = acting((void *)handle);
  unsigned use = pick(3);
  if (*handle) {
    EXPECT(!lg_task_cancel(loop, *handle));
    *handle = NULL;
  } else if (use == 0) {
    EXPECT(!lg_post_task(loop, (lg_priority)pick(3), any_delay(), callback, NULL, handle));
  } else {
    EXPECT(!(use == 1 ? lg_request_animation_frame : lg_request_idle_callback)(loop, callback,
                                                                               handle));
  }
}

static lg_result act_for_promise(lg_loop *loop, const lg_callback *self, lg_result input) {
  lg_result result = act(loop, self, input);
  return pick(2) ? result : (lg_result){LG_PROMISE, lg_promise_new(loop)};
}

static void use_promise(lg_loop *loop) {
  lg_promise *promise = NULL;
  lg_callback task = {.fn = act_for_promise};
  EXPECT(!(pick(2) ? lg_yield(loop, (lg_callback){0}, &promise)
                   : lg_post_task(loop, (lg_priority)pick(3), any_delay(), task, &promise, NULL)));
  if (pick(2)) EXPECT(!lg_promise_then(promise, LG_ON_FULFILLED, acting(NULL), NULL));
  lg_promise_release(promise);
}

static void use_page(lg_loop *loop) {
  unsigned use = pick(4);
  if (use == 0) EXPECT(!lg_user_input(loop, any_delay(), acting(NULL)));
  if (use == 1) EXPECT(!lg_page_change(loop, true, pick(3000)));
  if (use == 2) EXPECT(!lg_continue_task(loop, acting(NULL), pick(2)));
  if (use == 3) EXPECT(!lg_report_error(loop, "reported"));
}

static void use_time(lg_loop *loop) {
  EXPECT(!(pick(2) ? lg_block(loop, any_delay()) : lg_queue_microtask(loop, acting(NULL))));
}

static lg_result act(lg_loop *loop, const lg_callback *self, lg_result input) {
  static void (*const uses[])(lg_loop *) = {use_port,   use_port,    use_timer, use_time,
                                            use_handle, use_promise, use_page};
  (void)input;
  if (self->data) *(lg_job **)self->data = NULL;
  for (unsigned left = pick(5); left && budget > 0; left--, budget--) {
    uses[pick(on_browser ? sizeof uses / sizeof *uses : 4)](loop);
  }
  return on_browser && !pick(10) ? LG_FAIL("thrown") : LG_OK(NULL);
}

static void expect_same_queues(lg_loop *loop) {
  lg_entries live;
  lg_entries replayed;
  lg_recording recording = lg_loop_recording(loop);
  EXPECT(!lg_loop_entries(loop, &live));
  lg_replay replay = {lg_host_of(on_browser ? LG_HOST_BROWSER : LG_HOST_NODE), recording.events,
                      calloc(recording.count + 1, sizeof(lg_event_index)), recording.count};
  EXPECT(!lg_replay_prepare(&replay));
  EXPECT(!lg_replay_queues(&replay, recording.count, lg_now_ns(loop), &replayed));
  free(replay.index);
  EXPECT(live.count == replayed.count);
  for (size_t i = 0; i < live.count; i++) {
    EXPECT(live.items[i].id == replayed.items[i].id);
    EXPECT(live.items[i].queue == replayed.items[i].queue);
  }
  lg_entries_free(loop, &live);
  lg_entries_free(NULL, &replayed);
}

static void run_one(void) {
  lg_loop *loop = NULL;
  random_state = seed;
  budget = BUDGET;
  on_browser = seed % 4;
  lg_host_kind host = on_browser ? LG_HOST_BROWSER : LG_HOST_NODE;
  EXPECT(!lg_loop_new(&loop, &(lg_options){.host = host, .virtual_clock = true, .record = true}));
  if (pick(2))
    EXPECT(!lg_loop_plan(loop, &(lg_plan){.seeded = true, .seed = seed, .jitter_ms = 2}));
  for (int i = 0; i < TIMERS; i++) lg_timer_init(&timers[i], NULL);
  for (int i = 0; i < HANDLES; i++) handles[i] = NULL;
  for (int i = 0; i < PORTS; i++) ports[i] = NULL;
  for (int event = 0; event <= LG_REJECTION_HANDLED; event++) {
    if (pick(2)) EXPECT(!lg_loop_on(loop, (lg_loop_event)event, acting(NULL)));
  }
  for (int i = 0; i < 5; i++) EXPECT(!lg_loop_script(loop, acting(NULL)));
  lg_limits one_step = {.deadline_ns = LG_NEVER, .max_steps = 1};
  for (unsigned left = pick(MAX_STEPS); left; left--) {
    int stop = lg_loop_run(loop, &one_step);
    EXPECT(stop >= 0);
    expect_same_queues(loop);
    if (stop != LG_STOP_STEPS) break;
  }
  EXPECT(!lg_loop_close(loop));
  if (ports[0]) lg_port_release(ports[0]);
  lg_loop_free(loop);
}

static void test_refusals(void) {
  lg_loop *loop = NULL;
  lg_page_options options = lg_page_defaults();
  EXPECT(!lg_loop_new(&loop, NULL));
  EXPECT(lg_request_animation_frame(loop, acting(NULL), NULL) == LG_EHOST);
  EXPECT(lg_post_task(loop, LG_BACKGROUND, 0, acting(NULL), NULL, NULL) == LG_EHOST);
  EXPECT(lg_page_configure(loop, &options) == LG_EHOST);
  lg_loop_free(loop);
  EXPECT(!lg_loop_new(&loop, &(lg_options){.host = LG_HOST_BROWSER}));
  options.refresh_rate = 0;
  EXPECT(lg_page_configure(loop, &options) == -EINVAL);
  EXPECT(lg_user_input(loop, -1, acting(NULL)) == -EINVAL);
  EXPECT(lg_next_tick(loop, acting(NULL)) == LG_EHOST);
  lg_loop_free(loop);
}

int main(int argc, char **argv) {
  uint64_t runs = argc > 1 ? strtoull(argv[1], NULL, 10) : RUNS;
  test_refusals();
  for (seed = 0; seed < runs; seed++) run_one();
  return 0;
}
