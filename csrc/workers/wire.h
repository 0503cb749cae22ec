/* Notes over a socket, each after a header with its kind and size. */
#ifndef LG_WIRE_H
#define LG_WIRE_H

#include "workers/peer.h"

int lg_wire_send(lg_peer *peer, lg_note_kind kind, const char *bytes, size_t size);
/* The peer is about to be freed. */
void lg_wire_part(lg_peer *peer);

#endif
