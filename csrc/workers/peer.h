/* What every peer does, however its notes travel: it hands them to the loop, in order.
 * loopglass/workers.h defines "peer" and "note". */
#ifndef LG_PEER_H
#define LG_PEER_H

#include "core/job.h"

/* How notes travel: see socket.c and timeline.c. */
typedef struct lg_transport {
  size_t peer_size; /* of a struct that begins with an lg_peer */
  int (*send)(lg_peer *peer, lg_note_kind kind, const char *bytes, size_t size);
  void (*disconnect)(lg_peer *peer);
} lg_transport;

struct lg_peer {
  lg_link link; /* in loop->peers */
  lg_loop *loop;
  const lg_transport *transport;
  lg_wrap wrap;
  lg_callback handlers[LG_NOTE_KIND_COUNT];
  lg_port *inlet, *port; /* a channel inside the loop, so that its host orders the messages */
  uint64_t arrived;      /* how many messages ever have */
  bool ended;
  bool has_late_asides; /* they wait for the messages that arrived before them */
};

/* Adds a peer to a loop. The transport's part of it is zeros. NULL when out of memory. */
lg_peer *lg_peer_new(lg_loop *loop, const lg_transport *transport, lg_wrap wrap);
/* Queues the callback of a note, and takes its input. Records `origin` unless that is NULL. */
int lg_peer_receive(lg_peer *peer, lg_note_kind kind, void *input, const lg_event *origin);
/* Queues the errors and exits that no longer wait behind a message. Says if there were any. */
bool lg_peers_catch_up(lg_loop *loop);
int lg_peers_visit(lg_loop *loop, lg_visitor visit, void *state);
/* For a loop that is closed, and has no jobs left. */
void lg_peers_close(lg_loop *loop);

#endif
