/* Node's ports. Each is a libuv async handle: the poll phase walks them all, moving each from
 * `ready` back to `open`, and serves those that were signalled before the walk reached them. */
#include "host/node.h"
#include "host/ports.h"

/* A port that keeps getting messages lets the loop go on after this many, or its backlog. */
enum { MIN_BATCH = 1000 };

void lg_node_wake_port(lg_port *port) {
  if (port->closing) return;
  port->signalled = port->loop->ports.signalled = true;
}

int lg_node_close_port(lg_port *port) {
  lg_loop *loop = port->loop;
  if (port->on_close) {
    lg_list_remove(&port->on_close->link);
  } else {
    port->on_close = lg_job_at(loop, 0, LG_ROLE_MESSAGE, &(lg_callback){0});
    if (!port->on_close) return -ENOMEM;
    port->on_close->flags = LG_JOB_HIDDEN;
  }
  port->closing = true;
  lg_list_remove(&port->link);
  lg_list_push(&loop->ports.closing, &port->link);
  lg_node_queue_close(loop, port->on_close);
  return 0;
}

/* The other end learns of it only now, after the messages that it has yet to receive. */
void lg_node_port_closed(lg_loop *loop, const lg_job *job) {
  lg_port *port = (lg_port *)loop->ports.closing.previous;
  while (port->on_close != job) port = (lg_port *)port->link.previous;
  port->on_close = NULL;
  if (port->other) {
    port->other->other_closed = true;
    lg_node_wake_port(port->other);
  }
  if (port->released) {
    lg_port_release(port);
  } else {
    lg_port_shut(port);
  }
}

void lg_node_begin_ports(lg_loop *loop) {
  loop->ports.signalled = false;
  lg_list_splice(&loop->ports.ready, &loop->ports.open);
}

static lg_job *serve(lg_loop *loop, lg_port *port, bool threw) {
  if (threw || !loop->ports.batch_left--) {
    lg_node_wake_port(port);
  } else if (!lg_port_has_mail(port)) {
    int status = port->other_closed ? lg_port_close(port) : 0;
    if (status) loop->pending_stop = status;
  } else if (port->started) {
    lg_job *message = lg_port_pop(port);
    lg_job_ready(loop, message, LG_LIST_IO, LG_QUEUE_IO);
    lg_list_remove(&message->link);
    return message;
  }
  loop->ports.serving = NULL;
  return NULL;
}

lg_job *lg_node_next_message(lg_loop *loop, bool threw) {
  lg_ports *ports = &loop->ports;
  lg_job *message = ports->serving ? serve(loop, ports->serving, threw) : NULL;
  while (!message && !lg_list_empty(&ports->ready)) {
    lg_port *port = (lg_port *)ports->ready.next;
    lg_list_remove(&port->link);
    lg_list_push(&ports->open, &port->link);
    if (!port->signalled) continue;
    port->signalled = false;
    size_t backlog = port->end - port->first + port->other_closed;
    ports->batch_left = backlog > MIN_BATCH ? backlog : MIN_BATCH;
    ports->serving = port;
    message = serve(loop, port, false);
  }
  return message;
}
