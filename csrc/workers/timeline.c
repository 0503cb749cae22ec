#include "workers/timeline.h"

#include <string.h>

#include "io/io.h"
#include "io/simulated/simulation.h"
#include "platform/platform.h"

typedef struct timeline {
  lg_link members;          /* by number */
  struct lg_member *runner; /* the one member whose code may run */
  lg_switch switch_stack;
  int64_t now_ns;            /* when the latest runner took over */
  int64_t switches;          /* how often the runner has changed */
  uint32_t numbered, latest; /* how many loops there have been, and which ran last */
} timeline;

typedef struct lg_member {
  lg_link link;
  timeline *line;
  lg_loop *loop;
  lg_link inbox; /* its notes, by time of arrival */
  uint32_t number;
  lg_event start;
  int64_t wake_ns; /* when it wants to run */
  bool sleeps;     /* a note wakes it sooner */
  bool cancelled;
} member;

typedef struct simulated_peer {
  lg_peer peer;
  struct simulated_peer *other;
  struct note *exit; /* made in advance, because sending it must not fail */
  int64_t last_ns;   /* when the latest note that it sent arrives, asides apart */
  int64_t aside_ns;  /* when the latest aside that a plan has delayed does */
  bool sends_errors_aside;
} simulated_peer;

typedef struct note {
  lg_link link;
  lg_peer *to;
  lg_event origin; /* its LG_EVENT_RECEIVED, with its kind and its time of arrival */
  size_t size;
  char bytes[];
} note;

/* ---- Choosing the runner ---- */

static int64_t due_ns(const member *one) {
  if (one->cancelled) return LG_NEVER;
  if (!one->sleeps || lg_list_empty(&one->inbox)) return one->wake_ns;
  int64_t arrival_ns = ((note *)one->inbox.next)->origin.time_ns;
  return earlier(later(arrival_ns, one->loop->clock.now_ns), one->wake_ns);
}

/* One plan covers every loop, so the chooser moves to each new runner. */
static void set_runner(timeline *line, member *next) {
  lg_chooser unused = next->loop->chooser;
  next->loop->chooser = line->runner->loop->chooser;
  line->runner->loop->chooser = unused;
  line->runner = next;
}

/* The loop that is furthest behind goes next. In a tie that is `eager`, if it isn't NULL, or else
 * the lowest number, unless the plan picks another. */
static void choose_runner(timeline *line, member *eager) {
  int64_t first_ns = LG_NEVER;
  uint32_t count = 0;
  LG_LIST_EACH(link, &line->members) first_ns = earlier(first_ns, due_ns((member *)link));
  if (first_ns == LG_NEVER) { /* Nothing more can happen, which the first loop must find out. */
    set_runner(line, (member *)line->members.next);
    return;
  }
  LG_LIST_EACH(link, &line->members) count += due_ns((member *)link) == first_ns;
  line->now_ns = later(line->now_ns, first_ns);
  uint32_t skip = lg_choose(line->runner->loop, LG_CHOICE_LOOP, count);
  member *chosen = eager && due_ns(eager) == first_ns && !skip-- ? eager : NULL;
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): skip is below count */
  for (lg_link *link = line->members.next; !chosen; link = link->next) {
    member *one = (member *)link;
    if (one != eager && due_ns(one) == first_ns && !skip--) chosen = one;
  }
  chosen->loop->by_chance |= count > 1;
  set_runner(line, chosen);
}

/* A paused loop belongs to no thread, so the code that runs meanwhile can't use or close it. The
 * real time that this code takes doesn't make the paused step a slow one. */
static int switch_stack(lg_loop *loop, lg_loop *worker) {
  int64_t since_ns = loop->recorder.on ? lg_monotonic_ns() : 0;
  loop->thread = 0;
  bool went_well = loop->member->line->switch_stack(loop, worker);
  loop->thread = lg_thread_id();
  if (since_ns) lg_discount_ns(loop, lg_monotonic_ns() - since_ns);
  return went_well ? 0 : -EINTR;
}

static int wait_to_run(member *self) {
  timeline *line = self->line;
  lg_loop *loop = self->loop;
  int status = 0;
  while (line->runner != self && !self->cancelled && !status) {
    status = switch_stack(loop, self->number ? loop : line->runner->loop);
  }
  if (status && self->number) self->cancelled = true;
  if (due_ns(self) == LG_NEVER) lg_clock_advance(loop, line->now_ns);
  if (self->cancelled) return -ECANCELED;
  set_runner(line, self); /* After Ctrl-C, this leaves the others where they are. */
  if (line->latest != self->number) {
    lg_record(loop, (lg_event){.kind = LG_EVENT_TURN, .detail = ++line->switches});
  }
  line->latest = self->number;
  return status;
}

static int let_others_run(member *self, int64_t wake_ns, bool sleeps) {
  if (self->cancelled) return -ECANCELED;
  self->wake_ns = wake_ns;
  self->sleeps = sleeps;
  choose_runner(self->line, wake_ns == self->loop->clock.now_ns ? self : NULL);
  return wait_to_run(self);
}

int lg_timeline_reach(lg_loop *loop, int64_t until_ns) {
  /* Time passes here, so core/wait.c need not charge the next turn for spinning. */
  if (until_ns > loop->clock.now_ns) loop->spun = false;
  return let_others_run(loop->member, until_ns, false);
}

int lg_timeline_sleep(lg_loop *loop, bool sleeps, int64_t *until_ns) {
  int64_t wake_ns = earlier(*until_ns, sleeps ? lg_io_next_ns(loop) : 0);
  /* What the others have due at the very deadline still runs. */
  if (wake_ns > loop->limits.deadline_ns) wake_ns = loop->limits.deadline_ns + 1;
  int status = let_others_run(loop->member, later(wake_ns, loop->clock.now_ns), true);
  *until_ns = earlier(*until_ns, due_ns(loop->member));
  return status;
}

/* ---- Notes ---- */

/* Records that the loop sends a note now, and gives the event that its receiver will record. */
static lg_event record_sending(lg_loop *loop, lg_note_kind kind) {
  uint32_t sent = lg_record(loop, (lg_event){.kind = LG_EVENT_SENT, .id = loop->recorder.running});
  return (lg_event){.kind = LG_EVENT_RECEIVED,
                    .time_ns = loop->clock.now_ns,
                    .code = (uint8_t)kind,
                    .group = loop->member->number,
                    .site = sent};
}

static bool is_recorded(lg_note_kind kind) {
  return kind != LG_NOTE_ASIDE && kind != LG_NOTE_START;
}

static int64_t after_delay_ns(lg_loop *loop) {
  int64_t delay_ms = loop->chooser.planned ? lg_choose_slip(loop, LG_CHOICE_ARRIVAL, 1) : 0;
  return loop->clock.now_ns + (delay_ms * LG_NS_PER_MS);
}

/* Asides keep their order, and so do the other notes. An exit comes after both. */
static int64_t arrival_ns(simulated_peer *from, lg_note_kind kind) {
  lg_loop *loop = from->peer.loop;
  bool is_aside = kind == LG_NOTE_ASIDE || (kind == LG_NOTE_ERROR && from->sends_errors_aside);
  if (is_aside) return later(loop->clock.now_ns, from->aside_ns);
  int64_t soonest_ns = kind == LG_NOTE_MESSAGE ? after_delay_ns(loop) : loop->clock.now_ns;
  if (kind == LG_NOTE_EXIT) soonest_ns = later(soonest_ns, from->aside_ns);
  return from->last_ns = later(from->last_ns, soonest_ns);
}

bool lg_peer_delay_aside(lg_peer *peer) {
  simulated_peer *self = (simulated_peer *)peer;
  if (!peer->loop->member || !self->other) return false;
  int64_t late_ns = after_delay_ns(peer->loop);
  if (late_ns > peer->loop->clock.now_ns) {
    self->aside_ns = later(self->aside_ns, late_ns);
    self->other->peer.has_late_asides = true;
  }
  return self->aside_ns > 0; /* After one that is late, the rest must take the same way. */
}

void lg_peer_send_errors_aside(lg_peer *peer) {
  if (peer->loop->member) ((simulated_peer *)peer)->sends_errors_aside = true;
}

bool lg_peer_swaps_exit(lg_peer *peer) { return lg_choose(peer->loop, LG_CHOICE_LOOP, 2); }

static void post(simulated_peer *from, lg_note_kind kind, note *sent) {
  sent->to = &from->other->peer;
  sent->origin.code = (uint8_t)kind;
  if (is_recorded(kind)) sent->origin = record_sending(from->peer.loop, kind);
  sent->origin.time_ns = arrival_ns(from, kind);
  lg_link *inbox = &sent->to->loop->member->inbox;
  lg_link *place = inbox;
  while (place->previous != inbox &&
         ((note *)place->previous)->origin.time_ns > sent->origin.time_ns) {
    place = place->previous;
  }
  lg_list_push(place, &sent->link);
}

static int send_note(lg_peer *peer, lg_note_kind kind, const char *bytes, size_t size) {
  simulated_peer *self = (simulated_peer *)peer;
  int status = lg_check(peer->loop);
  if (status || !self->other || peer->loop->member->cancelled) return status;
  note *sent = calloc(1, sizeof *sent + size);
  if (!sent) return -ENOMEM;
  sent->size = size;
  if (size) memcpy(sent->bytes, bytes, size);
  post(self, kind, sent);
  return 0;
}

static int receive(const note *due) {
  lg_note_kind kind = due->origin.code;
  char *room = NULL;
  void *input = kind == LG_NOTE_EXIT ? NULL : due->to->wrap(due->size, &room);
  if (!input && kind != LG_NOTE_EXIT) return -ENOMEM;
  if (input && due->size) memcpy(room, due->bytes, due->size);
  return lg_peer_receive(due->to, kind, input, is_recorded(kind) ? &due->origin : NULL);
}

int lg_timeline_deliver(lg_loop *loop) {
  lg_link *inbox = &loop->member->inbox;
  while (!lg_list_empty(inbox) && ((note *)inbox->next)->origin.time_ns <= loop->clock.now_ns) {
    loop->touched = true; /* Something has come, so the loop is not stuck, even if it is unheard. */
    note *due = (note *)lg_list_pop(inbox);
    if (receive(due)) {
      lg_list_push(inbox->next, &due->link); /* It is first again, for the next run. */
      return -ENOMEM;
    }
    free(due);
  }
  return 0;
}

static void disconnect(lg_peer *peer) {
  simulated_peer *self = (simulated_peer *)peer;
  if (self->other) {
    post(self, LG_NOTE_EXIT, self->exit);
    self->other->other = NULL;
  } else {
    free(self->exit);
  }
  lg_link *inbox = &peer->loop->member->inbox;
  for (lg_link *link = inbox->next; link != inbox;) {
    note *unread = (note *)link;
    link = link->next;
    if (unread->to != peer) continue;
    lg_list_remove(&unread->link);
    free(unread);
  }
}

/* ---- Joining and leaving ---- */

static bool add_member(timeline *line, lg_loop *loop) {
  member *added = loop->member = malloc(sizeof *added);
  if (!added) return false;
  *added = (member){
      .line = line, .loop = loop, .number = line->numbered++, .wake_ns = loop->clock.now_ns};
  lg_list_init(&added->inbox);
  lg_list_push(&line->members, &added->link);
  return true;
}

static bool begin_timeline(lg_loop *loop, lg_switch switch_stack) {
  timeline *line = calloc(1, sizeof *line);
  if (line) lg_list_init(&line->members);
  if (!line || !add_member(line, loop)) {
    free(line);
    return false;
  }
  line->runner = loop->member;
  line->switch_stack = switch_stack;
  return true;
}

static simulated_peer *new_peer(lg_loop *loop, lg_wrap wrap) {
  static const lg_transport transport = {sizeof(simulated_peer), send_note, disconnect};
  simulated_peer *made = (simulated_peer *)lg_peer_new(loop, &transport, wrap);
  if (!made || (made->exit = calloc(1, sizeof(note)))) return made;
  lg_peer_release(&made->peer);
  return NULL;
}

int lg_peer_branch(lg_loop *loop, lg_loop *worker, lg_wrap wrap, lg_switch switch_stack,
                   lg_peer **peer, lg_peer **workers_peer) {
  bool fits = loop->clock.is_virtual && worker->clock.is_virtual && !worker->member;
  int status = fits && loop != worker && wrap && switch_stack ? lg_check(loop) : -EINVAL;
  if (status || (status = lg_check(worker))) return status;
  if ((status = lg_simulated_files_share(loop, worker))) return status;
  lg_clock_advance(worker, loop->clock.now_ns);
  if (!loop->member && !begin_timeline(loop, switch_stack)) return -ENOMEM;
  if (!add_member(loop->member->line, worker)) return -ENOMEM;
  /* After a failure, closing the loops frees what was made. */
  simulated_peer *far = new_peer(worker, wrap);
  simulated_peer *near = far ? new_peer(loop, wrap) : NULL;
  if (!near) return -ENOMEM;
  worker->member->start = record_sending(loop, LG_NOTE_START);
  *peer = &(far->other = near)->peer;
  *workers_peer = &(near->other = far)->peer;
  return (int)worker->member->number;
}

int lg_peer_join(lg_loop *worker) {
  int status = worker->member ? wait_to_run(worker->member) : -EINVAL;
  if (!status) lg_record(worker, worker->member->start);
  return status;
}

int lg_peer_cancel(lg_peer *peer) {
  lg_loop *loop = peer->loop;
  int status = loop->member ? lg_check(loop) : -EINVAL;
  if (status || !((simulated_peer *)peer)->other) return status;
  member *worker = ((simulated_peer *)peer)->other->peer.loop->member;
  if (worker->number < loop->member->number) return -EINVAL;
  worker->line->now_ns = loop->clock.now_ns;
  worker->cancelled = true;
  return switch_stack(loop, worker->loop);
}

void lg_timeline_leave(lg_loop *loop) {
  member *self = loop->member;
  timeline *line = self->line;
  lg_list_remove(&self->link);
  if (!self->number) { /* Nothing outlives the first loop. */
    LG_LIST_EACH(link, &line->members)((member *)link)->cancelled = true;
    line->runner = NULL;
  }
  if (line->runner == self) choose_runner(line, NULL);
  if (lg_list_empty(&line->members)) free(line);
  loop->member = NULL;
  free(self);
}
