/* Rules, policies, costs, a language's own promises, and the calls of the asyncio host. */
#include "world.h"

/* ---- Rules ---- */

static uint32_t pick_rule_ms(void) {
  static const uint32_t durations[] = {0, 1, 4, 16, LG_MAX_RULE_MS};
  return PICK(durations);
}

static void change_page_rule(lg_rules *rules, uint8_t how) {
  bool *const switches[] = {&rules->timer_leeway,     &rules->interval_drift,
                            &rules->message_bursts,   &rules->close_drops_messages,
                            &rules->observer_repeats, &rules->thenables_inherit};
  if (how % 4 == 0) {
    *PICK(switches) ^= true;
  } else if (how % 4 == 1) {
    rules->source_ranks[how / 4 % LG_TASK_SOURCES] = next_byte() % (LG_TASK_SOURCES + 1);
  } else if (how % 4 == 2) {
    rules->timer_batch_ms = pick_rule_ms();
  } else {
    rules->clamp_ms = pick_rule_ms();
    rules->clamp_after = how / 4 % (LG_MAX_CLAMP_AFTER + 1);
  }
}

static void change_rule(lg_rules *rules, lg_host_kind host) {
  bool *const switches[] = {&rules->timers_first, &rules->timer_handles, &rules->fatal_rejections};
  uint8_t how = next_byte();
  switch (how % 8) {
    case 0:
      rules->drain = rules->drain == LG_DRAIN_BATCH ? LG_DRAIN_CALLBACK : LG_DRAIN_BATCH;
      break;
    case 1:
      rules->microtask_budget = 1 + how / 8 % 4;
      break;
    case 2:
      rules->await_ticks = 4 - rules->await_ticks;
      break;
    case 3:
      *(how & 8 ? &rules->least_delay_ms : &rules->timer_resolution_ms) = pick_rule_ms();
      break;
    default:
      if (host == LG_HOST_NODE) *PICK(switches) ^= true;
      if (host == LG_HOST_BROWSER) change_page_rule(rules, how / 8);
  }
}

void pick_host(void) {
  static const char *const engines[] = {"node", "browser", "node10", "firefox", "asyncio"};
  uint8_t how = next_byte();
  world.options.host = LG_HOST_ASYNCIO;
  const lg_rules *own = lg_rules_of(engines[how % COUNT(engines)], &world.options.host);
  if (!own) return;
  world.rules = *own;
  world.options.rules = &world.rules;
  for (int changes = how & 128 ? how / 16 % 8 : 0; changes; changes--) {
    change_rule(&world.rules, world.options.host);
  }
}

/* ---- Policies ---- */

static lg_result choose(lg_loop *loop, const lg_callback *self, lg_result input) {
  const lg_entries *ready = lg_policy_ready(loop);
  EXPECT(ready->count > 0);
  uint8_t how = next_byte();
  /* One choice in 32 is of an entry that isn't there. */
  lg_policy_choose(loop, how % 32 == 31 ? ready->count : how / 4 % ready->count);
  return how % 4 == 1 ? run_ticket(loop, self, input) : LG_OK(NULL);
}

void set_policy(lg_policy_kind kind) {
  lg_callback policy = new_callback(choose);
  ((value *)policy.data)->repeats = true;
  scheduled(policy, lg_loop_set_policy(world.loop, kind, policy), NULL);
}

void step_to_an_entry(void) {
  lg_entries entries;
  if (world.depth > 1 || checked(lg_loop_entries(world.loop, &entries))) return;
  uint32_t ticket = entries.count ? entries.items[next_byte() % entries.count].ticket : 0;
  lg_entries_free(world.loop, &entries);
  if (checked(lg_loop_step_to(world.loop, ticket, &entries)) == LG_STOP_FAILED) {
    release(lg_loop_take_error(world.loop));
  }
  lg_entries_free(world.loop, &entries);
}

/* ---- Costs and chance ---- */

void charge(void) {
  uint8_t how = next_byte();
  if (how % 8 == 7) {
    double number = lg_random(world.loop);
    EXPECT(number >= 0 && number < 1);
  } else {
    int64_t before_ns = lg_tell_time_ns(world.loop);
    checked(lg_charge(world.loop, (lg_cost_kind)(how % 8), pick_ms()));
    EXPECT(lg_tell_time_ns(world.loop) >= before_ns);
  }
}

/* ---- A language's promises ---- */

void use_own_promises(void) {
  uint8_t how = next_byte();
  value *held = retain(world.promises[how % SLOTS]);
  if (held && how / SLOTS % 4 == 0) {
    checked(lg_promise_mark_handled(&held->promise));
  } else if (held && how / SLOTS % 4 == 1) {
    lg_callback observer = new_callback(run_ticket);
    value *ticket = observer.data;
    ticket->may_run = true; /* even before the call returns */
    checked(lg_promise_observe(&held->promise, observer));
    release(ticket);
  } else {
    lg_callback callback = new_callback(run_ticket);
    lg_role role = (lg_role)(LG_ROLE_LISTENER + how / 16);
    uint8_t inheritance = (how & 4 ? lg_loop_inheritance : lg_loop_resumed_inheritance)(world.loop);
    scheduled(callback, lg_queue_promise_job(world.loop, role, inheritance, callback), NULL);
  }
  release(held);
}

/* ---- asyncio ---- */

static void call_soon_or_at(uint8_t how) {
  lg_callback callback = new_callback(run_ticket);
  value *ticket = callback.data;
  ticket->is_asyncio_call = true;
  int status = 0;
  if (how & 8) {
    static const int64_t delays_ms[] = {0, 0, 1, 1, 2, 40, -5, 2 * LG_MAX_TIME_MS};
    int64_t delay_ns = PICK(delays_ms) * LG_NS_PER_MS;
    bool is_asyncio = world.options.host == LG_HOST_ASYNCIO;
    int64_t due_ns = delay_ns + (is_asyncio ? lg_asyncio_time_ns(world.loop, delay_ns) : 0);
    ticket->is_optional = due_ns > LG_MAX_TIME_MS * LG_NS_PER_MS;
    status = lg_call_at(world.loop, due_ns, how / 16 % 4, &callback, &ticket->handle);
  } else {
    status = lg_call_soon(world.loop, &callback, &ticket->handle);
  }
  scheduled(callback, status, &world.tasks[how / 64]);
}

/* With finalizers, nobody could tell which of the calls made meanwhile were dropped too. */
static void clear_calls(void) {
  if (world.reentrant) return;
  world.clearing = true;
  checked(lg_asyncio_clear(world.loop));
  world.clearing = false;
}

void use_asyncio(void) {
  uint8_t how = next_byte();
  if (how % 8 < 6) {
    call_soon_or_at(how);
    return;
  }
  switch (how / 8 % 8) {
    case 0:
      clear_calls();
      break;
    case 1:
      checked(lg_simulate_pool_size(world.loop, how / 64));
      break;
    case 2:
      lg_io_flush(world.loop);
      lg_asyncio_is_idle(world.loop);
      break;
    case 3:
      if (!lg_asyncio_begin_script(world.loop, (lg_callback){.data = new_value(PLAIN)})) {
        call_soon_or_at(how);
        lg_asyncio_end_script(world.loop);
      }
      break;
    default:
      checked(lg_asyncio_stop(world.loop, how & 64));
  }
}
