/* The calls for a browser's tasks and page, and for the ports of both hosts. */
#include "world.h"

/* ---- The browser ---- */

void post_task(void) {
  uint8_t how = next_byte();
  lg_promise *promise = NULL;
  lg_callback callback = new_callback(run_ticket);
  lg_job **handle = &((value *)callback.data)->handle;
  int status = 0;
  switch (how % 8) {
    case 0:
      status = lg_request_animation_frame(world.loop, callback, handle);
      break;
    case 1:
      status = lg_request_idle_callback(world.loop, callback, handle);
      break;
    case 2:
      status = lg_user_input(world.loop, pick_ms(), callback);
      break;
    case 3:
      status = how & 16 ? lg_before_drawing(world.loop, callback)
                        : lg_continue_task(world.loop, callback, how & 8);
      break;
    default:
      ((value *)callback.data)->has_priority = true;
      status = (how & 56) == 32
                   ? lg_post_continuation(world.loop, (lg_priority)(how % 4), callback, handle)
                   : lg_post_task(world.loop, (lg_priority)(how % 4), how & 8 ? pick_ms() : 0,
                                  callback, how & 16 ? &promise : NULL, handle);
  }
  scheduled(callback, status, &world.tasks[how / 64]);
  keep_promise(promise);
}

void cancel_task(void) {
  value *ticket = PICK(world.tasks);
  if (!ticket || !ticket->may_run || !(ticket->handle || ticket->operation)) return;
  cancel_ticket(ticket);
  if (ticket->is_asyncio_call) {
    lg_call_cancel(world.loop, ticket->handle);
    return;
  }
  EXPECT(!(ticket->handle ? lg_task_cancel(world.loop, ticket->handle)
                          : lg_simulate_cancel(world.loop, ticket->operation)));
}

static void set_priority(lg_priority priority) {
  lg_job *handles[sizeof world.tasks / sizeof(value *)];
  size_t count = 0;
  for (size_t i = 0; i < sizeof handles / sizeof(lg_job *); i++) {
    const value *ticket = world.tasks[i];
    if (ticket && ticket->may_run && ticket->has_priority && ticket->handle) {
      handles[count++] = ticket->handle;
    }
  }
  checked(lg_tasks_set_priority(world.loop, handles, count, priority));
}

void use_page(void) {
  uint8_t how = next_byte();
  lg_promise *promise = NULL;
  if (how % 4 == 0 && how >= 128) {
    set_priority((lg_priority)(how / 4 % 4));
  } else if (how % 4 == 0) {
    checked(lg_yield(world.loop, (lg_callback){.data = new_value(PLAIN)}, &promise));
    keep_promise(promise);
  } else if (how % 4 == 1) {
    checked(lg_report_error(world.loop, new_value(PLAIN)));
  } else if (how % 4 == 2) {
    checked(lg_page_change(world.loop, how & 4, how & 8 ? UINT32_MAX : how));
  } else {
    lg_page_options options = lg_page_defaults();
    options.refresh_rate = pick_ms();
    options.frame_cost_ms = pick_ms();
    checked(lg_page_configure(world.loop, &options));
  }
}

/* ---- Ports ---- */

static void release_port(lg_port **slot) {
  lg_port *port = *slot;
  *slot = NULL;
  if (port) lg_port_release(port);
}

void release_ports(void) {
  for (int i = 0; i < SLOTS; i++) release_port(&world.ports[i]);
}

/* Closing either end drops a message, so a message is promised nothing. */
static void give_to_port(lg_port *port, int (*give)(lg_port *, lg_callback)) {
  lg_callback callback = new_callback(run_ticket);
  value *ticket = callback.data;
  ticket->may_run = true;
  checked(give(port, callback));
  release(ticket);
}

void use_port(void) {
  uint8_t how = next_byte();
  lg_port **slot = &world.ports[how % SLOTS];
  lg_port **other = &world.ports[how % SLOTS ^ 1];
  if (!*slot && !*other) checked(lg_channel_new(world.loop, slot, other));
  if (!*slot) return;
  world.ports_in_use++;
  switch (how / SLOTS % 8) {
    case 0:
      checked(lg_port_start(*slot, !(how & 32)));
      break;
    case 1:
      checked(lg_port_set_ref(*slot, how & 32));
      break;
    case 2:
      checked(lg_port_close(*slot));
      break;
    case 3:
      if (world.ports_in_use == 1) release_port(slot);
      break;
    case 4:
      give_to_port(*slot, lg_port_on_close);
      break;
    default:
      give_to_port(*slot, lg_port_post);
  }
  world.ports_in_use--;
}
