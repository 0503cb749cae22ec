/* The calls that a program makes, from outside the loop and from inside any callback. */
#include <math.h>

#include "world.h"

enum { MAX_DEPTH = 6 };

int checked(int status) {
  EXPECT(status != -ENOMEM || faults_struck());
  return status;
}

double pick_ms(void) {
  static const double durations[] = {0, 1, 2, 3, 0.5, 5, 17, 40, 120, 1, -1, NAN, INT32_MAX, 1e18};
  return PICK(durations);
}

/* ---- Callbacks ---- */

lg_callback new_callback(lg_fn fn) {
  value *ticket = new_value(TICKET);
  return (lg_callback){fn, retain(ticket), retain(ticket), retain(ticket), retain(ticket)};
}

void scheduled(lg_callback callback, int status, value **slot) {
  value *ticket = callback.data;
  if (checked(status) < 0) {
    EXPECT(ticket->references == 1);
  } else {
    ticket->may_run = true;
    ticket->must_run = ticket->references > 1 && !ticket->repeats && !ticket->is_optional;
    if (slot) set_slot(slot, retain(ticket));
  }
  release(ticket);
}

/* For a callback that may run any number of times, or never. */
static lg_callback new_listener(void) {
  lg_callback callback = new_callback(run_ticket);
  ((value *)callback.data)->repeats = true;
  return callback;
}

void cancel_ticket(value *ticket) {
  if (ticket) ticket->may_run = ticket->must_run = false;
}

/* A new reference, or NULL. */
static lg_promise *pick_promise(void) {
  value *held = retain(PICK(world.promises));
  return held ? &held->promise : lg_promise_new(world.loop);
}

void keep_promise(lg_promise *promise) {
  if (promise) set_slot(&PICK(world.promises), promise->owner);
}

static lg_result pick_result(void) {
  lg_result_kind kind = (lg_result_kind)(next_byte() % LG_ABORT);
  if (kind != LG_PROMISE) return (lg_result){kind, new_value(PLAIN)};
  lg_promise *promise = pick_promise();
  return promise ? (lg_result){kind, promise} : LG_OK(NULL);
}

lg_result run_ticket(lg_loop *loop, const lg_callback *self, lg_result input) {
  value *ticket = self->data;
  EXPECT(ticket->may_run && !world.closing);
  ticket->may_run = ticket->repeats;
  ticket->must_run = false;
  ticket->has_run = true;
  release(retain(input.kind == LG_PROMISE ? ((lg_promise *)input.value)->owner : input.value));
  uint8_t plan = next_byte();
  world.depth++;
  ((value *)retain(ticket))->is_running = true; /* Clearing its timer may release it. */
  for (int calls = plan % 4; calls; calls--) make_a_call();
  ticket->is_running = false;
  release(ticket);
  world.depth--;
  if (plan / 4 % 16 == 15) return (lg_result){LG_ABORT, NULL};
  return plan / 4 % 2 ? pick_result() : LG_OK(NULL);
}

static void queue(void) {
  static int (*const queues[])(lg_loop *, lg_callback) = {lg_queue_microtask, lg_next_tick, lg_post,
                                                          lg_loop_script};
  lg_callback callback = new_callback(run_ticket);
  scheduled(callback, PICK(queues)(world.loop, callback), NULL);
}

/* ---- Timers ---- */

static void set_timer(void) {
  uint8_t how = next_byte();
  value **slot = &world.timers[how % SLOTS];
  value *held = how & 16 ? retain(*slot) : NULL;
  if (!held) {
    held = new_value(TIMER);
    lg_timer_init(&held->timer, how & 32 && !world.reentrant ? NULL : held);
  }
  lg_timer *timer = &held->timer;
  int role = how / SLOTS % 4;
  lg_callback callback = role == 1 ? new_listener() : new_callback(run_ticket);
  int status = role == 2 ? lg_set_immediate(world.loop, timer, callback)
                         : (role == 1 ? lg_set_interval : lg_set_timeout)(world.loop, timer,
                                                                          pick_ms(), callback);
  scheduled(callback, status, NULL);
  set_slot(slot, held);
}

static void refresh_timer(lg_timer *timer) {
  value *ticket = retain(timer->callback.data);
  int status = checked(lg_timer_refresh(world.loop, timer));
  if (ticket && status == -ENOMEM) cancel_ticket(ticket);
  if (ticket && !status && lg_timer_is_pending(timer)) {
    ticket->may_run = true;
    /* In Node 10 a timeout that once lost its ref ends with its callback, whatever that does. */
    ticket->must_run = !ticket->repeats && !(world.rules.timer_handles && ticket->is_running);
  }
  release(ticket);
}

/* In Node 10, unref() moves the timer, and ends a timeout that has fired. */
static void set_ref(lg_timer *timer, bool ref) {
  value *ticket = retain(timer->callback.data);
  bool may_end = world.rules.timer_handles && !ref;
  int status = checked(lg_timer_set_ref(world.loop, timer, ref));
  EXPECT(!status || may_end);
  if (ticket && may_end && (status || (ticket->has_run && !lg_timer_is_pending(timer)))) {
    ticket->must_run = false;
  }
  release(ticket);
}

static void change_timer(void) {
  uint8_t how = next_byte();
  value *held = retain(world.timers[how % SLOTS]);
  if (!held) return;
  if (how & 4) {
    cancel_ticket(held->timer.callback.data);
    EXPECT(!lg_timer_clear(world.loop, &held->timer));
  } else if (how & 8) {
    refresh_timer(&held->timer);
  } else {
    set_ref(&held->timer, how & 16);
  }
  release(held);
}

/* ---- Promises ---- */

static void resolve(void) {
  lg_promise *promise = pick_promise();
  if (!promise) return;
  checked(lg_promise_resolve(promise, 0, pick_result()));
  keep_promise(promise);
}

static void wrap(void) {
  lg_promise *promise = NULL;
  checked(lg_promise_from(world.loop, pick_result(), &promise));
  keep_promise(promise);
}

static void react(void) {
  lg_promise *promise = pick_promise();
  if (!promise) return;
  lg_promise *derived = NULL;
  uint8_t how = next_byte() % 5;
  lg_callback callback = new_callback(run_ticket);
  value *ticket = callback.data;
  ticket->is_reaction = true;
  ticket->is_optional = how == LG_ON_FULFILLED || how == LG_ON_REJECTED;
  int status = how == 0   ? lg_promise_await(promise, callback)
               : how == 4 ? lg_promise_finally(promise, callback, &derived)
                          : lg_promise_then(promise, (lg_handles)how, callback, &derived);
  scheduled(callback, status, NULL);
  keep_promise(promise);
  keep_promise(derived);
}

static void gather(void) {
  lg_promise *result = lg_promise_new(world.loop);
  if (!result) return;
  uint8_t how = next_byte();
  int status =
      lg_gather_begin(result, (lg_combinator)(how % 4), (lg_callback){.data = new_value(PLAIN)});
  for (int inputs = how / 4 % 4; inputs && !status; inputs--) {
    status = lg_gather_add(result, pick_result());
  }
  checked(status ? status : lg_gather_end(result));
  keep_promise(result);
}

static void forget(void) {
  set_slot(next_byte() % 2 ? &PICK(world.promises) : &PICK(world.timers), NULL);
}

/* ---- Events of the loop ---- */

static void listen_to_loop(void) {
  uint8_t how = next_byte();
  lg_loop_event event = (lg_loop_event)(how / SLOTS % (LG_LOOP_EVENT_COUNT + 1));
  value **slot = &world.listeners[how % SLOTS];
  if (how & 128) {
    checked(lg_loop_off(world.loop, event, *slot));
  } else {
    lg_callback callback = new_listener();
    scheduled(callback, lg_loop_on(world.loop, event, callback), slot);
  }
}

/* ---- The loop itself ---- */

static void run(void) {
  uint8_t how = next_byte();
  if (world.depth > 1) return;
  if (how % 4 == 3) {
    lg_entries ran;
    checked(lg_loop_step(world.loop, &ran));
    lg_entries_free(world.loop, &ran);
    return;
  }
  int64_t deadline_ns = lg_now_ns(world.loop) + how / 8 * LG_NS_PER_MS;
  run_loop(&(lg_limits){how % 4 ? deadline_ns : LG_NEVER, 1 + how / 4 % 16, how % 4 == 2});
}

static void disturb(void) {
  uint8_t how = next_byte();
  switch (how % 8) {
    case 0:
      world.interrupted = true;
      break;
    case 1:
      if (how & 8) close_loop();
      break;
    case 2:
      expect_replay_matches();
      break;
    case 3:
      if (how & 8) read_damaged_recording();
      if (how & 16) read_arbitrary_events();
      break;
    default:
      checked(lg_block(world.loop, pick_ms()));
  }
}

void make_a_call(void) {
  static const call calls[] = {queue,
                               run,
                               set_timer,
                               set_timer,
                               change_timer,
                               resolve,
                               wrap,
                               react,
                               gather,
                               forget,
                               listen_to_loop,
                               post_task,
                               post_task,
                               cancel_task,
                               use_page,
                               use_port,
                               use_port,
                               make_an_io_call,
                               make_an_io_call,
                               make_an_io_call,
                               disturb,
                               run,
                               step_to_an_entry,
                               charge,
                               use_own_promises,
                               use_asyncio};
  if (world.bytes == world.end || world.depth >= MAX_DEPTH) return;
  world.depth++;
  call picked = PICK(calls);
  /* asyncio's own calls stand in for those that it would only refuse, most of the time. */
  bool is_refused = picked == set_timer || picked == post_task;
  if (world.options.host == LG_HOST_ASYNCIO && is_refused && next_byte() % 8) picked = use_asyncio;
  picked();
  world.depth--;
}
