/* Node's ports. A message "signals" its port. The poll phase visits all ports in the order in
 * which they were made, and serves each that was signalled before its visit. */
#include "core/ports.h"

#include "host/node/node.h"

/* A port that keeps getting messages lets the loop go on after this many, or its backlog. */
enum { MIN_BATCH = 1000 };

static void signal_port(lg_port *port) {
  if (!port->closing) port->signalled = node_of(port->loop)->port_signalled = true;
}

void lg_node_port_changed(lg_port *port, bool got_message) {
  if (got_message || (port->started && lg_port_has_mail(port))) signal_port(port);
}

/* The next message of the port being served. After an exception, the rest wait for a turn. */
static lg_job *serve(lg_loop *loop, node_state *node, bool threw) {
  lg_port *port = loop->serving_port;
  if (!port) return NULL;
  if (threw || !node->messages_left--) {
    signal_port(port);
  } else if (!lg_port_has_mail(port)) {
    int status = port->other_closed ? lg_port_close(port) : 0;
    if (status) loop->pending_stop = status;
  } else if (port->started) {
    lg_job *message = lg_port_pop(port);
    lg_job_ready(loop, message, &node->lists[NODE_IO], LG_QUEUE_IO);
    lg_list_remove(&message->link);
    return node_callback(loop, node, message, LG_REASON_MESSAGE);
  }
  loop->serving_port = NULL;
  return NULL;
}

static void visit_next_port(lg_loop *loop, node_state *node) {
  lg_port *port = (lg_port *)lg_list_pop(&node->ports_to_visit);
  lg_list_push(&loop->open_ports, &port->link);
  if (!port->signalled) return;
  port->signalled = false;
  size_t backlog = port->end - port->first + port->other_closed;
  node->messages_left = backlog > MIN_BATCH ? backlog : MIN_BATCH;
  loop->serving_port = port;
}

lg_job *lg_node_run_messages(lg_loop *loop, node_state *node) {
  if (!node->phase_bookmark && !node->port_signalled) return NULL;
  LG_RESUME(node->phase_bookmark);
  node->port_signalled = false;
  lg_list_splice(&node->ports_to_visit, &loop->open_ports);
  while (!lg_list_empty(&node->ports_to_visit)) {
    visit_next_port(loop, node);
    LG_RUN(serve(loop, node, false));
    LG_RUN_ALL(serve(loop, node, node->skipped_drain));
  }
  LG_END;
}

/* ---- Closing, and keeping the loop alive ---- */

static int check_port(const lg_port *port) {
  return port->loop->host == &lg_node_host ? lg_check(port->loop) : LG_EHOST;
}

int lg_port_set_ref(lg_port *port, bool ref) {
  int status = check_port(port);
  if (!status && !port->closing) lg_port_hold(port, ref);
  return status;
}

int lg_port_on_close(lg_port *port, lg_callback callback) {
  lg_loop *loop = port->loop;
  uint32_t site = lg_describe(loop, &callback);
  int status = check_port(port);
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
  lg_list_push(&node_of(loop)->lists[NODE_PORT_CLOSERS], &job->link);
  return 0;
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
  port->on_close->port = port;
  port->closing = true;
  lg_list_move(&loop->closed_ports, &port->link);
  lg_node_queue_close(loop, port->on_close);
  return 0;
}

/* The other end learns of it only now, after the messages that it has yet to receive. */
void lg_node_port_closed(lg_port *port) {
  port->on_close = NULL;
  if (port->other) {
    port->other->other_closed = true;
    signal_port(port->other);
  }
  if (port->released) {
    lg_port_release(port);
  } else {
    lg_port_shut(port);
  }
}
