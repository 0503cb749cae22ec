/* Message ports. A message is a job in LG_LIST_WAITING, which its port's inbox points at. When it
 * is delivered is the host's decision. */
#ifndef LG_PORTS_H
#define LG_PORTS_H

#include "core/host.h"

struct lg_port {
  lg_link link; /* in loop->open_ports or closed_ports, unless the host has borrowed it */
  lg_loop *loop;
  lg_port *other; /* NULL once either end is gone */
  lg_job **inbox; /* its messages are those from `first` up to `end` */
  size_t first, end, capacity;
  lg_job *on_close;
  bool started, held, closing;
  bool released; /* by its owner, while on_close was queued */

  /* For the host. */
  size_t queued; /* how many of the inbox's messages it has queued */
  bool signalled, other_closed;
};

static inline bool lg_port_has_mail(const lg_port *port) { return port->first < port->end; }

static inline lg_job *lg_port_pop(lg_port *port) { return port->inbox[port->first++]; }

void lg_port_hold(lg_port *port, bool held);
/* Parts the port from its other end and drops its inbox, which may release the port. Gives 0. */
int lg_port_shut(lg_port *port);
/* Takes a job with the role LG_ROLE_MESSAGE, which came from outside the loop. */
int lg_port_receive(lg_port *port, lg_job *message);
void lg_ports_destroy(lg_loop *loop);

#endif
