#include "workers/wire.h"

#include <string.h>
#include <unistd.h>

#include "io/stream.h"
#include "workers/outbox.h"

/* A header is size * KINDS + kind, in this machine's byte order. */
enum { KINDS = 256 };
/* How soon a process notices that its parent is gone. */
#define ORPHAN_CHECK_NS (100 * LG_NS_PER_MS)

typedef struct lg_wire {
  lg_stream *stream; /* only read from; NULL once it has ended */
  lg_outbox outbox;
  uint64_t header;
  size_t header_bytes, body_bytes; /* so far, of the note that is coming in */
  void *value;                     /* for that note, once its header is whole */
  char *body;                      /* inside the value */
} wire;

typedef struct unread {
  const char *bytes;
  size_t size;
} unread;

/* Moves bytes to `to` until it has `wanted` of them. Says whether it has. */
static bool fill(char *to, size_t *filled, size_t wanted, unread *from) {
  size_t size = wanted - *filled < from->size ? wanted - *filled : from->size;
  memcpy(to + *filled, from->bytes, size);
  *filled += size;
  *from = (unread){from->bytes + size, from->size - size};
  return *filled == wanted;
}

static int read_note(lg_peer *peer, unread *from) {
  wire *self = peer->wire;
  if (!fill((char *)&self->header, &self->header_bytes, sizeof self->header, from)) return 0;
  size_t size = self->header / KINDS;
  if (self->header % KINDS >= LG_NOTE_KIND_COUNT) return -EPROTO;
  if (!self->value && !(self->value = peer->wrap(size, &self->body))) return -ENOMEM;
  if (!fill(self->body, &self->body_bytes, size, from)) return 0;
  void *value = self->value;
  self->value = NULL;
  self->header_bytes = self->body_bytes = 0;
  return lg_peer_receive(peer, (lg_note_kind)(self->header % KINDS), value, NULL);
}

/* A callback's members are the binding's values, so none of them can point at the peer. */
static lg_peer *reader_of(lg_loop *loop, const lg_stream *stream) {
  LG_LIST_EACH(link, &loop->peers) {
    if (((lg_peer *)link)->wire->stream == stream) return (lg_peer *)link;
  }
  return NULL;
}

static lg_result hear(lg_loop *loop, const lg_callback *self, lg_result input) {
  (void)self;
  const lg_io_event *event = input.value;
  lg_peer *peer = reader_of(loop, event->stream);
  if (!peer) return LG_OK(NULL);
  unread rest = {event->bytes, event->size};
  int status = event->error == -ENOMEM ? -ENOMEM : 0;
  while (rest.size && !status) status = read_note(peer, &rest);
  if (status) loop->pending_stop = status;
  if (status || event->kind != LG_IO_DATA) {
    lg_stream_destroy(event->stream);
    status = lg_peer_receive(peer, LG_NOTE_EXIT, NULL, NULL);
    if (status) loop->pending_stop = status;
    /* With no memory for the exit, the stream's close is a second chance. */
    if (!status || event->kind == LG_IO_CLOSE) peer->wire->stream = NULL;
  }
  return LG_OK(NULL);
}

int lg_peer_open(lg_loop *loop, int fd, lg_wrap wrap, lg_peer **made) {
  int status = loop->clock.is_virtual || !wrap ? -EINVAL : lg_check(loop);
  if (status) return status;
  lg_peer *peer = calloc(1, sizeof *peer);
  wire *self = calloc(1, sizeof *self);
  status = peer && self ? lg_outbox_open(&self->outbox, fd) : -ENOMEM;
  if (status) {
    free(peer);
    free(self);
    return status;
  }
  *peer = (lg_peer){.wrap = wrap, .wire = self};
  status = lg_peer_attach(peer, loop);
  if (!status) status = lg_stream_open(loop, fd, (lg_callback){.fn = hear}, &self->stream);
  if (status) {
    lg_peer_release(peer);
    return status;
  }
  lg_stream_hide(self->stream);
  *made = peer;
  return lg_stream_set_ref(self->stream, false);
}

int lg_wire_send(lg_peer *peer, lg_note_kind kind, const char *bytes, size_t size) {
  if (lg_is_forked(peer->loop)) return LG_EFORKED;
  uint64_t header = (uint64_t)size * KINDS + kind;
  return lg_outbox_send(&peer->wire->outbox, (struct iovec){&header, sizeof header},
                        (struct iovec){(char *)bytes, size});
}

int lg_peer_flush(lg_peer *peer) {
  lg_loop *loop = peer->loop;
  int status = lg_check(loop);
  if (status || !peer->wire) return status;
  loop->binding.before_wait(loop);
  lg_outbox_wait(&peer->wire->outbox);
  loop->binding.after_wait(loop);
  return 0;
}

void lg_wire_part(lg_peer *peer) {
  wire *self = peer->wire;
  if (self->stream && !peer->loop->closed) lg_stream_destroy(self->stream);
  if (lg_is_forked(peer->loop)) {
    close(self->outbox.fd); /* the thread and the connection are the parent's */
  } else {
    lg_outbox_close(&self->outbox);
  }
  lg_release(peer->loop, self->value);
  free(self);
}

/* The socket's end would not do: a process that the parent forked may keep that open. */
static void *watch_parent(void *parent) {
  while (getppid() == (pid_t)(intptr_t)parent) {
    nanosleep(&(struct timespec){.tv_nsec = ORPHAN_CHECK_NS}, NULL);
  }
  _exit(1);
}

int lg_exit_with_parent(int parent_pid) {
  pthread_t thread;
  int status = lg_start_quiet_thread(&thread, watch_parent, (void *)(intptr_t)parent_pid);
  return status ? status : -pthread_detach(thread);
}
