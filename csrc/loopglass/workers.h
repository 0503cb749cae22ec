/* More than one loop. This is a part of loopglass.h: include that.
 *
 * A peer is one loop's end of its connection to another loop. A note is one run of bytes that a
 * peer sends: a message, an error or a piece of output. On the real clock a socket carries the
 * notes. On the virtual clock each loop has a clock of its own, and all share one thread:
 * the loop that is furthest behind goes next. The first loop's lg_plan then covers them all. */
#ifndef LOOPGLASS_WORKERS_H
#define LOOPGLASS_WORKERS_H

/* It lasts until lg_peer_release or until its loop is closed. */
typedef struct lg_peer lg_peer;

/* Recordings hold these numbers: only ever append. */
typedef enum lg_note_kind {
  LG_NOTE_MESSAGE, /* arrives at a port, so it waits for lg_peer_listen */
  LG_NOTE_START,   /* the sender has started; in a recording, it stands for a worker's script */
  LG_NOTE_ERROR,   /* comes after the earlier messages, unless nobody listens to them */
  LG_NOTE_EXIT,    /* likewise; never sent, it comes last, when the other end is gone */
  LG_NOTE_ASIDE,   /* for output: it keeps no order with the messages, and is no step */
  LG_NOTE_KIND_COUNT,
} lg_note_kind;

/* Makes the value that will be a callback's input, and sets *room to where the note's bytes go
 * in it. NULL when out of memory. */
typedef void *(*lg_wrap)(size_t size, char **room);

/* ---- On the real clock ---- */

/* Takes over one end of a connected pair of sockets, unless it fails. `files` are the descriptors
 * of two empty files, which it duplicates; the other end gets the same two in the other order.
 * They hold what the socket has no room for, so a note survives even if its sender is killed. */
int lg_peer_open(lg_loop *loop, int fd, const int files[2], lg_wrap wrap, lg_peer **peer);
/* Ends this process, whatever it is doing, soon after its parent has ended. */
int lg_exit_with_parent(int parent_pid);

/* ---- On the virtual clock ---- */

/* A worker may have to pause in the middle of a callback, so the caller gives each one a stack of
 * its own, such as a coroutine. This function runs the stack of `worker` until that pauses or
 * ends. If `caller` is `worker`, it pauses that stack instead. It returns false to interrupt. */
typedef bool (*lg_switch)(lg_loop *caller, lg_loop *worker);

/* Connects a loop to `worker`, a new virtual loop, which then shares its time and simulated files.
 * Returns the worker's number; the first loop's is 0. */
int lg_peer_branch(lg_loop *loop, lg_loop *worker, lg_wrap wrap, lg_switch switch_stack,
                   lg_peer **peer, lg_peer **workers_peer);
/* A worker's stack calls this first. It then runs the loop, and closes it before it ends. */
int lg_peer_join(lg_loop *worker);
/* Runs the worker at the other end once more, so that it can end: from now on its lg_peer_join,
 * lg_loop_run and lg_block return -ECANCELED. Do this before closing its parent. */
int lg_peer_cancel(lg_peer *peer);
/* Lets the plan delay the peer's next LG_NOTE_ASIDE. Says whether it will arrive late. */
bool lg_peer_delay_aside(lg_peer *peer);
/* From now on the errors that it sends keep their order with its asides, as a Node worker's do. So
 * they overtake any message that the plan has delayed. */
void lg_peer_send_errors_aside(lg_peer *peer);
/* Asks the plan which goes first, the peer's exit or a note that arrived before it. Says whether
 * the answer is the unusual one. */
bool lg_peer_swaps_exit(lg_peer *peer);

/* ---- On both ---- */

/* The callback for the notes of one kind that arrive from now on. Others are dropped. */
int lg_peer_on(lg_peer *peer, lg_note_kind kind, lg_callback callback);
int lg_peer_listen(lg_peer *peer, bool listen);
/* Whether the peer keeps the loop alive until its LG_NOTE_EXIT, as at first it does not. */
int lg_peer_set_ref(lg_peer *peer, bool ref);
/* Copies the bytes and never waits. The note is dropped if the other end is gone. On the real
 * clock it goes even while the loop is busy, and any thread may send it. */
int lg_peer_send(lg_peer *peer, lg_note_kind kind, const char *bytes, size_t size);
/* How many messages have arrived and not yet been handled. */
size_t lg_peer_backlog(const lg_peer *peer);
/* Drops them, and frees the peer. What it has sent still arrives. */
void lg_peer_release(lg_peer *peer);

#endif
