/* How other threads and signal handlers reach a loop: a locked list, and a pipe to wake it. */
#ifndef LG_MAILBOX_H
#define LG_MAILBOX_H

#include <stdatomic.h>

#include "platform/system.h"

typedef struct lg_mailbox {
  lg_lock lock;
  lg_link letters;
  atomic_bool has_letters;
  bool closed;
  int read_fd, write_fd; /* -1 until the loop first needs to sleep */
  int forward_fd;
} lg_mailbox;

void lg_mailbox_init(lg_mailbox *mailbox);
/* The descriptor that a sleeping back end must watch. Get it before testing has_letters. */
int lg_mailbox_fd(lg_mailbox *mailbox);
/* Call when that descriptor is readable. */
void lg_mailbox_drain_fd(lg_mailbox *mailbox);
/* Hands the posted callbacks to the host. */
int lg_mailbox_deliver(lg_loop *loop);
int lg_mailbox_visit(lg_mailbox *mailbox, lg_visitor visit, void *state);
void lg_mailbox_close(lg_loop *loop);

#endif
