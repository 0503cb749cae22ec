/* What peers do whichever way their notes travel: hand them to the loop, in order. */
#ifndef LG_PEER_H
#define LG_PEER_H

#include "core/job.h"

struct lg_peer {
  lg_link link; /* in loop->peers */
  lg_loop *loop;
  lg_wrap wrap;
  lg_callback handlers[LG_NOTE_KIND_COUNT];
  lg_port *inlet, *port; /* a channel inside the loop, so that its host orders the messages */
  uint64_t arrived;      /* messages, ever */
  bool held, ended;

  struct lg_wire *wire;     /* on the real clock */
  struct lg_member *member; /* on the virtual clock */
  void *farewell;           /* likewise: the memory for its LG_NOTE_EXIT, which must not fail */
  lg_peer *other;           /* likewise, and under the timeline's lock */
};

/* Adds a peer to a loop. */
int lg_peer_attach(lg_peer *peer, lg_loop *loop);
/* Queues the callback of a note, and takes its input. `origin` is its LG_EVENT_RECEIVED, or NULL.
 */
int lg_peer_receive(lg_peer *peer, lg_note_kind kind, void *input, const lg_event *origin);
/* Queues the errors and exits that no longer wait behind a message. Says if there were any. */
bool lg_peers_catch_up(lg_loop *loop);
int lg_peers_visit(lg_loop *loop, lg_visitor visit, void *state);
/* For a loop that is closed, and has no jobs left. */
void lg_peers_close(lg_loop *loop);

#endif
