#include "workers/peer.h"

#include "core/host.h"
#include "core/ports.h"
#include "workers/timeline.h"

/* A notice is a note of another kind that waits for the messages before it. It can't go through
 * the port, where it would wait for ever behind messages that nobody listens to. */
typedef struct notice {
  lg_link link; /* in loop->notices */
  lg_peer *peer;
  lg_job *job;    /* in LG_LIST_WAITING */
  uint64_t after; /* this many messages */
  bool is_exit;
} notice;

lg_peer *lg_peer_new(lg_loop *loop, const lg_transport *transport, lg_wrap wrap) {
  lg_peer *peer = calloc(1, transport->peer_size);
  if (!peer) return NULL;
  *peer = (lg_peer){.loop = loop, .transport = transport, .wrap = wrap};
  if (lg_channel_new(loop, &peer->inlet, &peer->port)) {
    free(peer);
    return NULL;
  }
  lg_list_push(&loop->peers, &peer->link);
  return peer;
}

static void end(lg_peer *peer) {
  peer->ended = true;
  lg_port_hold(peer->port, false);
}

size_t lg_peer_backlog(const lg_peer *peer) { return peer->port->end - peer->port->first; }

bool lg_peers_catch_up(lg_loop *loop) {
  bool any = false;
  for (lg_link *link = loop->notices.next; link != &loop->notices;) {
    notice *waiting = (notice *)link;
    lg_peer *peer = waiting->peer;
    link = link->next;
    if (peer->port->started && peer->arrived - lg_peer_backlog(peer) < waiting->after) continue;
    if (waiting->is_exit) end(peer);
    lg_list_remove(&waiting->link);
    loop->host->deliver(loop, waiting->job);
    free(waiting);
    any = true;
  }
  return any;
}

static int add_notice(lg_peer *peer, lg_job *job, bool is_exit) {
  lg_loop *loop = peer->loop;
  notice *waiting = malloc(sizeof *waiting);
  if (!waiting) {
    lg_job_free(loop, job);
    return -ENOMEM;
  }
  *waiting = (notice){.peer = peer, .job = job, .after = peer->arrived, .is_exit = is_exit};
  lg_list_push(&loop->notices, &waiting->link);
  lg_job_wait(loop, job);
  lg_peers_catch_up(loop);
  return 0;
}

int lg_peer_receive(lg_peer *peer, lg_note_kind kind, void *input, const lg_event *origin) {
  lg_loop *loop = peer->loop;
  if (!peer->handlers[kind].fn) {
    if (kind == LG_NOTE_EXIT) end(peer);
    lg_release(loop, input);
    return 0;
  }
  lg_callback callback = lg_callback_copy(loop, &peer->handlers[kind]);
  lg_job *job =
      lg_job_new(loop, kind == LG_NOTE_MESSAGE ? LG_ROLE_MESSAGE : LG_ROLE_CALL, &callback);
  if (!job) {
    lg_release(loop, input);
    return -ENOMEM;
  }
  job->input = input;
  if (kind == LG_NOTE_ASIDE) {
    job->flags = LG_JOB_HIDDEN;
    if (peer->has_late_asides) return add_notice(peer, job, false);
    loop->host->deliver(loop, job);
    return 0;
  }
  if (origin) lg_record(loop, *origin);
  if (kind != LG_NOTE_MESSAGE) return add_notice(peer, job, kind == LG_NOTE_EXIT);
  peer->arrived++;
  return lg_port_receive(peer->port, job);
}

int lg_peer_on(lg_peer *peer, lg_note_kind kind, lg_callback callback) {
  lg_loop *loop = peer->loop;
  int status = (unsigned)kind < LG_NOTE_KIND_COUNT ? lg_check(loop) : -EINVAL;
  if (status) return lg_refuse(loop, &callback, status);
  lg_callback earlier = peer->handlers[kind];
  peer->handlers[kind] = callback;
  lg_callback_release(loop, &earlier);
  return 0;
}

int lg_peer_listen(lg_peer *peer, bool listen) { return lg_port_start(peer->port, listen); }

int lg_peer_set_ref(lg_peer *peer, bool ref) {
  int status = lg_check(peer->loop);
  if (!status) lg_port_hold(peer->port, ref && !peer->ended);
  return status;
}

int lg_peer_send(lg_peer *peer, lg_note_kind kind, const char *bytes, size_t size) {
  if ((unsigned)kind >= LG_NOTE_KIND_COUNT || kind == LG_NOTE_EXIT) return -EINVAL;
  return peer->transport->send(peer, kind, bytes, size);
}

void lg_peer_release(lg_peer *peer) {
  lg_loop *loop = peer->loop;
  peer->transport->disconnect(peer);
  lg_link dropped; /* Freeing a job may run any code, so that comes last. */
  lg_list_init(&dropped);
  for (lg_link *link = loop->notices.next; link != &loop->notices;) {
    notice *waiting = (notice *)link;
    link = link->next;
    if (waiting->peer != peer) continue;
    if (!loop->closed) {
      lg_job_withdraw(loop, waiting->job);
      lg_list_push(&dropped, &waiting->job->link);
    }
    lg_list_remove(&waiting->link);
    free(waiting);
  }
  end(peer);
  lg_list_remove(&peer->link);
  lg_port_release(peer->port);
  lg_port_release(peer->inlet);
  for (lg_job *job; (job = lg_job_pop(&dropped));) lg_job_free(loop, job);
  for (int i = 0; i < LG_NOTE_KIND_COUNT; i++) lg_callback_release(loop, &peer->handlers[i]);
  free(peer);
}

int lg_peers_visit(lg_loop *loop, lg_visitor visit, void *state) {
  LG_LIST_EACH(link, &loop->peers) {
    for (int i = 0; i < LG_NOTE_KIND_COUNT; i++) {
      int stop = lg_callback_visit(&((lg_peer *)link)->handlers[i], visit, state);
      if (stop) return stop;
    }
  }
  return 0;
}

void lg_peers_close(lg_loop *loop) {
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): releasing a peer takes it off the list */
  while (!lg_list_empty(&loop->peers)) lg_peer_release((lg_peer *)loop->peers.next);
  if (loop->member) lg_timeline_leave(loop);
}
