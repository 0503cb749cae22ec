#include "host/ports.h"

#include <string.h>

#include "base/array.h"
#include "host/host.h"

static bool on_node(const lg_port *port) { return port->loop->host->kind == LG_HOST_NODE; }

static void wake(lg_port *port) {
  if (on_node(port)) {
    lg_node_wake_port(port);
  } else {
    lg_browser_wake_port(port);
  }
}

void lg_ports_init(lg_loop *loop) {
  lg_list_init(&loop->ports.open);
  lg_list_init(&loop->ports.ready);
  lg_list_init(&loop->ports.closing);
  lg_list_init(&loop->ports.closed);
}

static void free_port(lg_port *port) {
  free((void *)port->inbox);
  free(port);
}

void lg_ports_destroy(lg_loop *loop) {
  lg_link *all = &loop->ports.closed;
  lg_list_splice(all, &loop->ports.open);
  lg_list_splice(all, &loop->ports.ready);
  lg_list_splice(all, &loop->ports.closing);
  for (lg_link *link = all->next; link != all;) {
    lg_port *port = (lg_port *)link;
    link = link->next;
    free_port(port);
  }
  free(loop->ports.slots);
}

static lg_port *new_port(lg_loop *loop) {
  lg_ports *ports = &loop->ports;
  lg_port_slot *slots =
      lg_array_reserve(ports->slots, ports->slot_count, &ports->slot_capacity, sizeof *slots);
  if (!slots) return NULL;
  ports->slots = slots;
  lg_port *port = malloc(sizeof *port);
  if (!port) return NULL;
  size_t number = ports->unused_slot ? ports->unused_slot - 1 : ports->slot_count++;
  if (ports->unused_slot) ports->unused_slot = slots[number].next_unused;
  slots[number].port = port;
  *port = (lg_port){.loop = loop, .number = (uint32_t)number};
  lg_list_push(&ports->open, &port->link);
  return port;
}

int lg_channel_new(lg_loop *loop, lg_port **first, lg_port **second) {
  int status = lg_check(loop);
  if (status) return status;
  lg_port *one = new_port(loop);
  lg_port *other = one ? new_port(loop) : NULL;
  if (!other) {
    if (one) lg_port_release(one);
    return -ENOMEM;
  }
  *first = other->other = one;
  *second = one->other = other;
  return 0;
}

static bool reserve_inbox(lg_port *port) {
  if (port->first && port->first >= port->end / 2) {
    port->end -= port->first;
    memmove((void *)port->inbox, (void *)(port->inbox + port->first), port->end * sizeof(void *));
    port->first = 0;
  }
  void *inbox = lg_array_reserve((void *)port->inbox, port->end, &port->capacity, sizeof(void *));
  if (inbox) port->inbox = (lg_job **)inbox;
  return inbox;
}

static void admit(lg_port *port, lg_job *message) {
  port->inbox[port->end++] = message;
  lg_job_wait(port->loop, message);
  wake(port);
}

int lg_port_receive(lg_port *port, lg_job *message) {
  if (!reserve_inbox(port)) {
    lg_job_free(port->loop, message);
    return -ENOMEM;
  }
  admit(port, message);
  return 0;
}

int lg_port_post(lg_port *port, lg_callback message) {
  lg_loop *loop = port->loop;
  uint32_t site = lg_describe(loop, &message);
  int status = lg_check(loop);
  lg_port *other = port->other;
  if (status || port->closing || !other) return lg_refuse(loop, &message, status);
  if (!reserve_inbox(other)) return lg_refuse(loop, &message, -ENOMEM);
  lg_job *job = lg_job_at(loop, site, LG_ROLE_MESSAGE, &message);
  if (!job) return -ENOMEM;
  admit(other, job);
  return 0;
}

int lg_port_start(lg_port *port, bool receive) {
  int status = lg_check(port->loop);
  if (status) return status;
  port->started = receive;
  if (receive && lg_port_has_mail(port)) wake(port);
  if (!receive && !on_node(port) && port->loop->ports.serving != port) lg_browser_stop_port(port);
  return 0;
}

static void hold(lg_port *port, bool held) {
  port->loop->holds += (size_t)held - (size_t)port->held;
  port->loop->touched |= held;
  port->held = held;
}

int lg_port_set_ref(lg_port *port, bool ref) {
  int status = on_node(port) ? lg_check(port->loop) : LG_EHOST;
  if (!status && !port->closing) hold(port, ref);
  return status;
}

bool lg_port_has_ref(const lg_port *port) { return port->held; }

int lg_port_on_close(lg_port *port, lg_callback callback) {
  lg_loop *loop = port->loop;
  uint32_t site = lg_describe(loop, &callback);
  int status = on_node(port) ? lg_check(loop) : LG_EHOST;
  lg_job *job = port->on_close;
  if (status || (job ? job->callback.fn != NULL : port->closing)) {
    return lg_refuse(loop, &callback, status);
  }
  if (job) { /* it is in the close queue already, as a job that does nothing */
    job->callback = callback;
    return 0;
  }
  job = port->on_close = lg_job_at(loop, site, LG_ROLE_MESSAGE, &callback);
  if (!job) return -ENOMEM;
  lg_list_push(&loop->lists[LG_LIST_PORT_CLOSERS], &job->link);
  return 0;
}

void lg_port_shut(lg_port *port) {
  lg_loop *loop = port->loop;
  port->closing = true;
  port->queued = 0;
  if (port->other) port->other->other = NULL;
  port->other = NULL;
  hold(port, false);
  if (loop->ports.serving == port) loop->ports.serving = NULL;
  lg_list_remove(&port->link);
  lg_list_push(&loop->ports.closed, &port->link);
  if (loop->closed) return;

  lg_link dropped;
  lg_list_init(&dropped);
  while (lg_port_has_mail(port)) {
    lg_job *message = lg_port_pop(port);
    lg_job_withdraw(loop, message);
    lg_list_push(&dropped, &message->link);
  }
  for (lg_job *message; (message = lg_job_pop(&dropped));) lg_job_free(loop, message);
}

int lg_port_close(lg_port *port) {
  if (port->loop->closed) return 0;
  int status = lg_check_caller(port->loop);
  if (status || port->closing) return status;
  if (on_node(port)) return lg_node_close_port(port);
  lg_port_shut(port);
  return 0;
}

void lg_port_release(lg_port *port) {
  lg_loop *loop = port->loop;
  lg_job *on_close = loop->closed ? NULL : port->on_close;
  if (on_close && port->closing) {
    port->released = true; /* the close phase frees it */
    return;
  }
  lg_port_shut(port);
  lg_list_remove(&port->link);
  loop->ports.slots[port->number].next_unused = loop->ports.unused_slot;
  loop->ports.unused_slot = (size_t)port->number + 1;
  free_port(port);
  if (on_close) lg_job_cancel(loop, on_close);
}
