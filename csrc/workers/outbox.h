/* The sending half of a socket. A stream would send its backlog only when the loop polls, and a
 * worker may compute for minutes after a post. So a thread sends what doesn't go at once. */
#ifndef LG_OUTBOX_H
#define LG_OUTBOX_H

#include <pthread.h>
#include <sys/uio.h>

#include "loopglass.h"

typedef struct lg_outbox {
  int fd;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  pthread_t thread;
  lg_link blocks;
  bool has_thread, busy, broken;
} lg_outbox;

/* Starts a thread that gets no signals. */
int lg_start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *data);

/* Makes a descriptor of its own. */
int lg_outbox_open(lg_outbox *outbox, int fd);
/* From any thread. Sends both parts or neither, and drops them if the other end is gone. */
int lg_outbox_send(lg_outbox *outbox, struct iovec head, struct iovec body);
void lg_outbox_wait(lg_outbox *outbox);
/* Drops what is unsent. */
void lg_outbox_close(lg_outbox *outbox);

#endif
