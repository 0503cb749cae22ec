/* MessageChannel, on both hosts. This is a part of loopglass.h: include that. */
#ifndef LOOPGLASS_PORTS_H
#define LOOPGLASS_PORTS_H

/* One end of a channel. It lasts until lg_port_release or lg_loop_free. */
typedef struct lg_port lg_port;

int lg_channel_new(lg_loop *loop, lg_port **first, lg_port **second);
/* Runs the callback when the other end receives the message. Drops it if either end is closed. */
int lg_port_post(lg_port *port, lg_callback message);
/* Messages wait in the inbox until the port is started. */
int lg_port_start(lg_port *port, bool receive);
/* Whether the open port keeps the loop alive, as at first it does not. Node only. */
int lg_port_set_ref(lg_port *port, bool ref);
bool lg_port_has_ref(const lg_port *port);
/* The callback for the close phase after either end is closed. Only the first counts. Node only. */
int lg_port_on_close(lg_port *port, lg_callback callback);
int lg_port_close(lg_port *port);
/* Drops the port's inbox and frees it. */
void lg_port_release(lg_port *port);

#endif
