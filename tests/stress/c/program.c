/* Runs one program, and then settles up: each callback has run once or was cancelled, and each
 * reference has been released. This is the libFuzzer target. */
#include <stdio.h>
#include <stdlib.h>

#include "world.h"

enum { MAX_LAST_RUNS = 100, MAX_LAST_STEPS = 10000 };

struct world world;

void fail(const char *file, int line, const char *text) {
  (void)fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
  abort();
}

int run_loop(const lg_limits *limits) {
  int stop = checked(lg_loop_run(world.loop, limits));
  if (stop == LG_STOP_FAILED) release(lg_loop_take_error(world.loop));
  return stop;
}

void close_loop(void) {
  bool was_closing = world.closing;
  world.closing = true;
  int status = lg_loop_close(world.loop);
  EXPECT(!status || status == LG_ERUNNING);
  world.closing = was_closing || !status;
}

static bool set_up(void) {
  uint8_t how = next_byte();
  world.options = (lg_options){.virtual_clock = true,
                               .record = how & 2,
                               .max_events = how / 32 == 7 ? 1 + next_byte() : 0,
                               .binding = &counting_binding};
  pick_host();
  world.reentrant = how / 8 % 4 == 3;
  if (checked(lg_loop_new(&world.loop, &world.options))) return false;
  uint8_t extras = how & 1 ? next_byte() : 0;
  lg_loop_set_costs(world.loop, (lg_costs)(extras / 4 % 3));
  if (how & 4) {
    lg_departure departure = {(lg_choice_kind)(next_byte() % (LG_CHOICE_POOL + 1)), extras / 64, 1};
    lg_plan plan = {&departure, how / 8 % 2, true, next_byte(), how / 64, 0};
    checked(lg_loop_plan(world.loop, &plan));
  }
  if (how / 32 == 6) checked(lg_io_configure(world.loop, &(lg_io_options){.pool_size = 1}));
  if (extras & 1) set_policy(LG_POLICY_LOOP);
  if (extras & 2) set_policy(LG_POLICY_POOL);
  return true;
}

/* Stops whatever would go on for ever, and makes the loop wait for all the rest. */
static void wind_down(void) {
  lg_asyncio_stop(world.loop, false);
  for (value *each = retain(world.values), *next; each; each = next) {
    if (each->kind == TIMER) {
      const value *ticket = each->timer.callback.data;
      if (ticket && ticket->repeats) EXPECT(!lg_timer_clear(world.loop, &each->timer));
      EXPECT(!lg_timer_set_ref(world.loop, &each->timer, true));
    } else if (each->kind == TICKET && each->stream && each->must_run) {
      EXPECT(!lg_stream_destroy(each->stream));
    }
    next = retain(each->next);
    release(each);
  }
}

static bool owes_a_callback(void) {
  for (const value *each = world.values; each; each = each->next) {
    if (each->must_run && !each->is_reaction) return true;
  }
  return false;
}

/* A script comes first, because Node leaves undone what its exit listeners have scheduled. */
static void finish_everything(void) {
  int stop = -1;
  for (int runs = 0; stop != LG_STOP_DONE || owes_a_callback(); runs++) {
    EXPECT(runs < MAX_LAST_RUNS);
    wind_down();
    EXPECT(!lg_loop_script(world.loop, (lg_callback){0}));
    stop = run_loop(&(lg_limits){.deadline_ns = LG_NEVER, .max_steps = MAX_LAST_STEPS});
    EXPECT(stop != LG_STOP_STEPS);
    if (stop == -EOVERFLOW) return;
  }
}

static void tear_down(void) {
  close_loop();
  for (int i = 0; i < SLOTS; i++) {
    set_slot(&world.timers[i], NULL);
    set_slot(&world.promises[i], NULL);
    set_slot(&world.tasks[i], NULL);
    set_slot(&world.streams[i], NULL);
    set_slot(&world.listeners[i], NULL);
  }
  /* A call that a finalizer's close overtook leaves its callback here. */
  if (world.reentrant) lg_loop_abandon(world.loop);
  /* A listener that closed the loop and then threw leaves its error to be taken. */
  if (world.options.host == LG_HOST_BROWSER) release(lg_loop_take_error(world.loop));
  expect_references_add_up();
  break_cycles();
  EXPECT(!world.values && !world.unfinished_work);
  lg_loop_free(world.loop);
}

void run_program(const uint8_t *bytes, size_t size, unsigned nth, bool and_all_after) {
  world = (struct world){.bytes = bytes, .end = bytes + size};
  faults_begin(nth ? FAULT_MEMORY : FAULT_NONE, nth, and_all_after);
  if (set_up()) {
    while (world.bytes < world.end) make_a_call();
    expect_references_add_up();
    faults_end();
    if (size % 2) release_ports();
    if (size % 4 && !world.closing) finish_everything();
    if (world.options.record) expect_replay_matches();
    tear_down();
  }
  faults_end();
  world = (struct world){0}; /* so that no pointer here hides a leak */
}

/* A first byte of 128 or more says which allocation fails. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (!size) return 0;
  run_program(bytes + 1, size - 1, *bytes & 128 ? 1 + *bytes % 64 : 0, *bytes & 64);
  return 0;
}
