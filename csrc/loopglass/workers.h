/* More than one loop. This is a part of loopglass.h: include that.
 *
 * A peer is one loop's end of its connection to another. Notes, which are bytes, pass between the
 * two ends in order. On the real clock a socket carries them. On the virtual clock each loop has a
 * thread and a clock of its own, and they take turns: the one that is furthest behind runs. The
 * first loop's lg_plan then covers them all. */
#ifndef LOOPGLASS_WORKERS_H
#define LOOPGLASS_WORKERS_H

/* It lasts until lg_peer_release or until its loop is closed. */
typedef struct lg_peer lg_peer;

/* Recordings hold these numbers: only ever append. */
typedef enum lg_note_kind {
  LG_NOTE_MESSAGE, /* arrives at a port, so it waits for lg_peer_listen */
  LG_NOTE_START,   /* only in recordings: the script of a loop that joined */
  LG_NOTE_ERROR,   /* comes after the earlier messages, unless nobody listens to them */
  LG_NOTE_EXIT,    /* likewise; never sent, it comes last, when the other end is gone */
  LG_NOTE_ASIDE,   /* is handled on arrival, and is no step */
  LG_NOTE_KIND_COUNT,
} lg_note_kind;

/* Makes the value that will be a callback's input, and sets *room to where the note's bytes go
 * in it. NULL when out of memory. */
typedef void *(*lg_wrap)(size_t size, char **room);

/* Real clock: takes over one end of a connected pair of sockets, unless it fails. */
int lg_peer_open(lg_loop *loop, int fd, lg_wrap wrap, lg_peer **peer);
/* Ends this process, whatever it is doing, soon after its parent has ended. */
int lg_exit_with_parent(int parent_pid);

/* Virtual clock: makes both ends. Another thread must pass *other to lg_peer_join, or else this
 * one to lg_peer_release. Returns the new loop's number; the first loop's is 0. */
int lg_peer_branch(lg_loop *loop, lg_wrap wrap, lg_peer **peer, lg_peer **other);
/* Gives the end, and the simulated files, to a new virtual loop, and waits for its first turn.
 * Queue its script next. The loop keeps the others waiting until it sleeps, blocks or is closed. */
int lg_peer_join(lg_loop *loop, lg_peer *peer);
/* Makes the other loop's lg_peer_join, lg_loop_run and lg_block return -ECANCELED from now on.
 * Wait for its thread before going on. 1 if that is in a callback, and may never notice. */
int lg_peer_cancel(lg_peer *peer);

/* The callback for the notes of one kind that arrive from now on. Others are dropped. */
int lg_peer_on(lg_peer *peer, lg_note_kind kind, lg_callback callback);
int lg_peer_listen(lg_peer *peer, bool listen);
/* Whether the peer keeps the loop alive until its LG_NOTE_EXIT, as at first it does not. */
int lg_peer_set_ref(lg_peer *peer, bool ref);
/* Copies the bytes and never waits. The note is dropped if the other end is gone. On the real
 * clock it goes even while the loop is busy, and any thread may send it. */
int lg_peer_send(lg_peer *peer, lg_note_kind kind, const char *bytes, size_t size);
/* Waits until the system has taken every note, as it must before the peer is released. */
int lg_peer_flush(lg_peer *peer);
/* How many messages have arrived and not yet been handled. */
size_t lg_peer_backlog(const lg_peer *peer);
/* Drops them, and frees the peer. */
void lg_peer_release(lg_peer *peer);

#endif
