#include "core/ports.h"

#include <string.h>

#include "base/array.h"

static void free_port(lg_port *port) {
  free((void *)port->inbox);
  free(port);
}

void lg_ports_destroy(lg_loop *loop) {
  lg_list_splice(&loop->closed_ports, &loop->open_ports);
  for (lg_link *link; (link = lg_list_pop(&loop->closed_ports));) free_port((lg_port *)link);
}

static lg_port *new_port(lg_loop *loop) {
  lg_port *port = malloc(sizeof *port);
  if (!port) return NULL;
  *port = (lg_port){.loop = loop};
  lg_list_push(&loop->open_ports, &port->link);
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

int lg_port_receive(lg_port *port, lg_job *message) {
  if (!reserve_inbox(port)) {
    lg_job_free(port->loop, message);
    return -ENOMEM;
  }
  port->inbox[port->end++] = message;
  message->port = port;
  lg_job_wait(port->loop, message);
  port->loop->host->port_changed(port, true);
  return 0;
}

int lg_port_post(lg_port *port, lg_callback message) {
  lg_loop *loop = port->loop;
  uint32_t site = lg_describe(loop, &message);
  int status = lg_check(loop);
  lg_port *other = port->other;
  if (status || port->closing || !other) return lg_refuse(loop, &message, status);
  lg_job *job = lg_job_at(loop, site, LG_ROLE_MESSAGE, &message);
  return job ? lg_port_receive(other, job) : -ENOMEM;
}

int lg_port_start(lg_port *port, bool receive) {
  int status = lg_check(port->loop);
  if (status) return status;
  port->started = receive;
  port->loop->host->port_changed(port, false);
  return 0;
}

void lg_port_hold(lg_port *port, bool held) {
  port->loop->holds += (size_t)held - (size_t)port->held;
  port->loop->touched |= held;
  port->held = held;
}

bool lg_port_has_ref(const lg_port *port) { return port->held; }

int lg_port_shut(lg_port *port) {
  lg_loop *loop = port->loop;
  port->closing = true;
  port->queued = 0;
  if (port->other) port->other->other = NULL;
  port->other = NULL;
  lg_port_hold(port, false);
  if (loop->serving_port == port) loop->serving_port = NULL;
  lg_list_move(&loop->closed_ports, &port->link);
  if (loop->closed) return 0;

  lg_link dropped;
  lg_list_init(&dropped);
  while (lg_port_has_mail(port)) {
    lg_job *message = lg_port_pop(port);
    lg_job_withdraw(loop, message);
    lg_list_push(&dropped, &message->link);
  }
  for (lg_job *message; (message = lg_job_pop(&dropped));) lg_job_free(loop, message);
  return 0;
}

int lg_port_close(lg_port *port) {
  if (port->loop->closed) return 0;
  int status = lg_check_caller(port->loop);
  return status || port->closing ? status : port->loop->host->close_port(port);
}

void lg_port_release(lg_port *port) {
  lg_loop *loop = port->loop;
  lg_job *on_close = loop->closed ? NULL : port->on_close;
  if (on_close && port->closing) {
    port->released = true; /* the host frees it once on_close has run */
    return;
  }
  lg_port_shut(port);
  lg_list_remove(&port->link);
  free_port(port);
  if (on_close) lg_job_cancel(loop, on_close);
}
