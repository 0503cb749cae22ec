/* Message ports. A message is a job in LG_LIST_WAITING, which its port's inbox points at. When it
 * is delivered is the host's decision. */
#ifndef LG_PORTS_H
#define LG_PORTS_H

#include "core/job.h"

struct lg_port {
  lg_link link; /* in one of the lists of loop->ports */
  lg_loop *loop;
  lg_port *other; /* NULL once either end is gone */
  lg_job **inbox;
  size_t first, end, capacity;
  size_t queued; /* browser: how many of the inbox's messages are among the tasks */
  uint32_t number;
  lg_job *on_close;
  bool started, signalled, held;
  bool closing, other_closed, released;
};

typedef union lg_port_slot {
  lg_port *port;
  size_t next_unused;
} lg_port_slot;

static inline bool lg_port_has_mail(const lg_port *port) { return port->first < port->end; }

static inline lg_job *lg_port_pop(lg_port *port) { return port->inbox[port->first++]; }

/* Parts the port from its other end and drops its inbox, which may release the port. */
void lg_port_shut(lg_port *port);
/* Takes a job with the role LG_ROLE_MESSAGE, which came from outside the loop. */
int lg_port_receive(lg_port *port, lg_job *message);
void lg_ports_init(lg_loop *loop);
void lg_ports_destroy(lg_loop *loop);

/* node_ports.c */
void lg_node_wake_port(lg_port *port);
int lg_node_close_port(lg_port *port);
/* At the start of the poll phase's callbacks. */
void lg_node_begin_ports(lg_loop *loop);
/* The poll phase's next message. `threw`: an exception cut the last one's drain short. */
lg_job *lg_node_next_message(lg_loop *loop, bool threw);
/* The close phase has taken the job, whose role is LG_ROLE_MESSAGE. */
void lg_node_port_closed(lg_loop *loop, const lg_job *job);

/* browser_tasks.c */
void lg_browser_wake_port(lg_port *port);
/* Its messages that are tasks go back to waiting. */
void lg_browser_stop_port(lg_port *port);
void lg_browser_take_message(lg_loop *loop, const lg_job *message);
void lg_browser_message_handled(lg_loop *loop);

#endif
