#include "workers/timeline.h"

#include <string.h>

#include "io/io.h"
#include "io/simulated/simulation.h"

/* A waiting first loop looks for Ctrl-C this often. */
#define PATIENCE_NS (20 * LG_NS_PER_MS)

typedef struct timeline {
  pthread_mutex_t lock; /* never held during a call of the binding */
  lg_link members;      /* by number */
  struct lg_member *runner;
  lg_chooser chooser; /* one plan covers every loop, so it travels with the turn */
  int64_t now_ns;     /* when the latest turn began */
  int64_t turns;
  uint32_t numbered, latest; /* how many loops there have been, and which ran last */
} timeline;

typedef struct lg_member {
  lg_link link;
  timeline *line;
  pthread_cond_t woken;
  lg_link letters; /* by arrival */
  uint32_t number;
  lg_event start;
  struct lg_simulated_files *files; /* its parent's, until it has a loop */
  int64_t now_ns, wake_ns;          /* as of when it last gave up the turn */
  bool sleeps;                      /* a letter wakes it */
  bool has_turn;                    /* it knows that it is the runner, and has the chooser */
  bool tied, cancelled;
} member;

typedef struct letter {
  lg_link link;
  lg_peer *to;
  lg_event origin; /* time_ns is when it arrives */
  size_t size;
  char bytes[];
} letter;

/* ---- Taking turns ---- */

static int64_t due_ns(const member *one) {
  if (one->cancelled) return LG_NEVER;
  if (!one->sleeps || lg_list_empty(&one->letters)) return one->wake_ns;
  int64_t arrival_ns = later(((letter *)one->letters.next)->origin.time_ns, one->now_ns);
  return arrival_ns < one->wake_ns ? arrival_ns : one->wake_ns;
}

/* Among loops that are due at once, the plainest is `eager`, if there is one, then by number. */
static member *choose_runner(lg_loop *loop, timeline *line, member *eager) {
  int64_t first_ns = LG_NEVER;
  uint32_t count = 0;
  LG_LIST_EACH(link, &line->members) {
    int64_t time_ns = due_ns((member *)link);
    if (time_ns < first_ns) {
      first_ns = time_ns;
      count = 0;
    }
    count += time_ns == first_ns;
  }
  /* Nothing more can happen, which is for the first loop to find out. */
  if (first_ns == LG_NEVER) return (member *)line->members.next;
  line->now_ns = later(line->now_ns, first_ns);
  uint32_t skip = loop ? lg_choose(loop, LG_CHOICE_LOOP, count) : 0;
  member *chosen = eager && due_ns(eager) == first_ns && !skip-- ? eager : NULL;
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): skip is below count */
  for (lg_link *link = line->members.next; !chosen; link = link->next) {
    member *one = (member *)link;
    if (one != eager && due_ns(one) == first_ns && !skip--) chosen = one;
  }
  chosen->tied = count > 1;
  return chosen;
}

static void swap_choosers(lg_loop *loop, timeline *line) {
  lg_chooser kept = loop->chooser;
  loop->chooser = line->chooser;
  line->chooser = kept;
}

/* `loop` is NULL if the runner has no chooser to hand on. */
static void pass_turn(lg_loop *loop, timeline *line, member *eager) {
  line->runner = choose_runner(loop, line, eager);
  if (loop) {
    swap_choosers(loop, line);
    loop->member->has_turn = false;
  }
  pthread_cond_signal(&line->runner->woken);
}

static bool must_wait(const member *self) { return self->line->runner != self && !self->cancelled; }

static void doze(lg_loop *loop, member *self) {
  pthread_mutex_t *lock = &self->line->lock;
  struct timespec limit;
  clock_gettime(CLOCK_REALTIME, &limit);
  limit.tv_sec += (limit.tv_nsec + PATIENCE_NS) / LG_NS_PER_SECOND;
  limit.tv_nsec = (limit.tv_nsec + PATIENCE_NS) % LG_NS_PER_SECOND;
  loop->binding.before_wait(loop);
  pthread_mutex_lock(lock);
  while (self->number && must_wait(self)) pthread_cond_wait(&self->woken, lock);
  if (must_wait(self)) pthread_cond_timedwait(&self->woken, lock, &limit);
  pthread_mutex_unlock(lock);
  loop->binding.after_wait(loop);
}

/* Called with the lock, which it releases. Sets *woke_ns to the time of the turn. */
static int await_turn(lg_loop *loop, member *self, int64_t *woke_ns) {
  timeline *line = self->line;
  bool waits = must_wait(self);
  int64_t since_ns = waits ? lg_system_ns() : 0;
  int status = 0;
  while (must_wait(self) && !status) {
    pthread_mutex_unlock(&line->lock);
    doze(loop, self);
    if (!self->number && loop->binding.interrupted(loop)) status = -EINTR;
    pthread_mutex_lock(&line->lock);
  }
  /* What the others really took doesn't make this step a slow one. */
  if (waits) loop->recorder.began_ns += lg_system_ns() - since_ns;
  *woke_ns = due_ns(self);
  /* After Ctrl-C, this stops the others where they are. */
  self->wake_ns = self->now_ns;
  if (self->cancelled) status = -ECANCELED;
  if (*woke_ns == LG_NEVER) loop->clock.now_ns = later(loop->clock.now_ns, line->now_ns);
  if (line->runner == self && !self->has_turn) {
    swap_choosers(loop, line);
    self->has_turn = true;
    loop->by_chance |= self->tied;
    self->tied = false;
    if (line->latest != self->number) {
      lg_record(loop, (lg_event){.kind = LG_EVENT_TURN, .detail = ++line->turns});
    }
    line->latest = self->number;
  }
  pthread_mutex_unlock(&line->lock);
  return status;
}

static int take_turns(lg_loop *loop, int64_t wake_ns, bool sleeps, int64_t *woke_ns) {
  member *self = loop->member;
  pthread_mutex_lock(&self->line->lock);
  self->now_ns = loop->clock.now_ns;
  self->wake_ns = wake_ns;
  self->sleeps = sleeps;
  if (self->line->runner == self && !self->cancelled) {
    if (!self->has_turn) swap_choosers(loop, self->line);
    pass_turn(loop, self->line, wake_ns == self->now_ns ? self : NULL);
  }
  return await_turn(loop, self, woke_ns);
}

int lg_timeline_reach(lg_loop *loop, int64_t until_ns) {
  /* A reply often comes the moment a loop sleeps. After real work, that is no spinning. */
  if (until_ns > loop->clock.now_ns) loop->spun = false;
  return take_turns(loop, until_ns, false, &until_ns);
}

int lg_timeline_sleep(lg_loop *loop, bool sleeps, int64_t *until_ns) {
  int64_t wake_ns = sleeps ? lg_io_next_ns(loop) : 0;
  wake_ns = later(loop->clock.now_ns, *until_ns < wake_ns ? *until_ns : wake_ns);
  /* What the others have due at the very deadline still runs. */
  if (wake_ns > loop->limits.deadline_ns) {
    wake_ns = later(loop->clock.now_ns, loop->limits.deadline_ns + 1);
  }
  int status = take_turns(loop, wake_ns, true, &wake_ns);
  if (wake_ns < *until_ns) *until_ns = wake_ns;
  return status;
}

/* ---- Letters ---- */

static lg_event record_sending(lg_loop *loop, lg_note_kind kind) {
  uint32_t sent = lg_record(loop, (lg_event){.kind = LG_EVENT_SENT, .id = loop->recorder.running});
  return (lg_event){.kind = LG_EVENT_RECEIVED,
                    .time_ns = loop->clock.now_ns,
                    .code = (uint8_t)kind,
                    .group = loop->member->number,
                    .site = sent};
}

/* Goes by time, but never before an earlier letter to the same peer. */
static void file_letter(letter *sent) {
  lg_link *letters = &sent->to->member->letters;
  lg_link *place = letters;
  for (; place->previous != letters; place = place->previous) {
    const letter *earlier = (letter *)place->previous;
    if (earlier->origin.time_ns <= sent->origin.time_ns) break;
    if (earlier->to != sent->to) continue;
    sent->origin.time_ns = earlier->origin.time_ns;
    break;
  }
  lg_list_push(place, &sent->link);
}

static void send_letter(lg_peer *peer, lg_note_kind kind, letter *sent) {
  lg_loop *loop = peer->loop;
  member *self = peer->member;
  pthread_mutex_lock(&self->line->lock);
  sent->to = peer->other;
  if (sent->to && (!self->cancelled || kind == LG_NOTE_EXIT)) {
    sent->origin = loop ? record_sending(loop, kind) : (lg_event){.code = (uint8_t)kind};
    if (kind == LG_NOTE_MESSAGE && loop && loop->chooser.planned) {
      sent->origin.time_ns += lg_choose_slip(loop, LG_CHOICE_ARRIVAL, 1) * LG_NS_PER_MS;
    }
    file_letter(sent);
  } else {
    free(sent);
  }
  pthread_mutex_unlock(&self->line->lock);
}

int lg_timeline_send(lg_peer *peer, lg_note_kind kind, const char *bytes, size_t size) {
  letter *sent = malloc(sizeof *sent + size);
  if (!sent) return -ENOMEM;
  sent->size = size;
  if (size) memcpy(sent->bytes, bytes, size);
  send_letter(peer, kind, sent);
  return 0;
}

static letter *take_due_letter(member *self, int64_t now_ns) {
  pthread_mutex_lock(&self->line->lock);
  letter *first = lg_list_empty(&self->letters) ? NULL : (letter *)self->letters.next;
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed letter is off the list */
  if (first && first->origin.time_ns > now_ns) first = NULL;
  if (first) lg_list_remove(&first->link);
  pthread_mutex_unlock(&self->line->lock);
  return first;
}

static int open_letter(const letter *due) {
  char *room = NULL;
  void *input = NULL;
  if (due->origin.code != LG_NOTE_EXIT) {
    if (!(input = due->to->wrap(due->size, &room))) return -ENOMEM;
    memcpy(room, due->bytes, due->size);
  }
  const lg_event *origin = due->origin.kind == LG_EVENT_RECEIVED ? &due->origin : NULL;
  return lg_peer_receive(due->to, due->origin.code, input, origin);
}

int lg_timeline_deliver(lg_loop *loop) {
  member *self = loop->member;
  for (letter *due; (due = take_due_letter(self, loop->clock.now_ns)); free(due)) {
    loop->touched = true; /* so it has not slept in vain, even if nobody wanted the note */
    if (!open_letter(due)) continue;
    pthread_mutex_lock(&self->line->lock);
    lg_list_push(self->letters.next, &due->link); /* first again, for the next run */
    pthread_mutex_unlock(&self->line->lock);
    return -ENOMEM;
  }
  return 0;
}

/* ---- Joining and leaving ---- */

static member *add_member(timeline *line, int64_t now_ns) {
  member *added = malloc(sizeof *added);
  if (!added) return NULL;
  *added = (member){
      .line = line, .woken = PTHREAD_COND_INITIALIZER, .now_ns = now_ns, .wake_ns = now_ns};
  lg_list_init(&added->letters);
  pthread_mutex_lock(&line->lock);
  added->number = line->numbered++;
  lg_list_push(&line->members, &added->link);
  pthread_mutex_unlock(&line->lock);
  return added;
}

static void remove_member(lg_loop *loop, member *self) {
  timeline *line = self->line;
  pthread_mutex_lock(&line->lock);
  lg_list_remove(&self->link);
  bool is_last = lg_list_empty(&line->members);
  if (!self->number) {
    /* The first loop keeps its choices, and nothing outlives it. */
    if (loop && !self->has_turn) swap_choosers(loop, line);
    LG_LIST_EACH(link, &line->members) {
      ((member *)link)->cancelled = true;
      pthread_cond_signal(&((member *)link)->woken);
    }
    line->runner = NULL;
  } else if (line->runner == self && !is_last) {
    pass_turn(self->has_turn ? loop : NULL, line, NULL);
  }
  pthread_mutex_unlock(&line->lock);
  pthread_cond_destroy(&self->woken);
  lg_simulated_files_free(self->files);
  free(self);
  if (!is_last) return;
  lg_chooser_destroy(&line->chooser);
  pthread_mutex_destroy(&line->lock);
  free(line);
}

static int begin_timeline(lg_loop *loop) {
  timeline *line = malloc(sizeof *line);
  if (!line) return -ENOMEM;
  *line = (timeline){.lock = PTHREAD_MUTEX_INITIALIZER};
  lg_list_init(&line->members);
  line->runner = loop->member = add_member(line, loop->clock.now_ns);
  if (!loop->member) {
    free(line);
    return -ENOMEM;
  }
  loop->member->has_turn = true;
  return 0;
}

int lg_peer_branch(lg_loop *loop, lg_wrap wrap, lg_peer **peer, lg_peer **other) {
  int status = loop->clock.is_virtual && wrap ? lg_check(loop) : -EINVAL;
  if (!status && !loop->member) status = begin_timeline(loop);
  if (status) return status;
  lg_peer *near = calloc(1, sizeof *near);
  lg_peer *far = calloc(1, sizeof *far);
  struct lg_simulated_files *files = lg_simulated_files_share(loop);
  bool has_room = near && far && files && (near->farewell = calloc(1, sizeof(letter))) &&
                  (far->farewell = calloc(1, sizeof(letter)));
  status = has_room ? lg_peer_attach(near, loop) : -ENOMEM;
  member *added = status ? NULL : add_member(loop->member->line, loop->clock.now_ns);
  if (!added) {
    if (near) lg_peer_release(near);
    if (far) lg_peer_release(far);
    lg_simulated_files_free(files);
    return -ENOMEM;
  }
  added->files = files;
  added->start = record_sending(loop, LG_NOTE_START);
  near->wrap = far->wrap = wrap;
  near->member = loop->member;
  far->member = added;
  *peer = far->other = near;
  *other = near->other = far;
  return (int)added->number;
}

int lg_peer_join(lg_loop *loop, lg_peer *peer) {
  int status = loop->clock.is_virtual && !loop->member && !peer->loop ? lg_check(loop) : -EINVAL;
  if (status) return status;
  member *self = loop->member = peer->member;
  loop->clock.now_ns = self->start.time_ns;
  status = lg_peer_attach(peer, loop);
  if (!status) status = lg_simulated_files_adopt(loop, &self->files);
  if (status) return status;
  int64_t woke_ns = 0;
  pthread_mutex_lock(&self->line->lock);
  status = await_turn(loop, self, &woke_ns);
  if (!status) lg_record(loop, self->start);
  return status;
}

int lg_peer_cancel(lg_peer *peer) {
  int status = peer->member ? lg_check(peer->loop) : -EINVAL;
  if (status) return status;
  timeline *line = peer->member->line;
  pthread_mutex_lock(&line->lock);
  member *victim = peer->other ? peer->other->member : NULL;
  if (victim) {
    line->now_ns = peer->loop->clock.now_ns;
    victim->cancelled = true;
    status = victim->has_turn;
    pthread_cond_signal(&victim->woken);
  }
  pthread_mutex_unlock(&line->lock);
  return status;
}

/* A forked child has none of the threads, one of which may hold the lock. */
static bool is_forked(const lg_loop *loop) { return loop && lg_is_forked(loop); }

void lg_timeline_part(lg_peer *peer) {
  member *self = peer->member;
  if (is_forked(peer->loop)) return;
  send_letter(peer, LG_NOTE_EXIT, peer->farewell);
  peer->farewell = NULL;
  pthread_mutex_lock(&self->line->lock);
  if (peer->other) peer->other->other = NULL;
  for (lg_link *link = self->letters.next; link != &self->letters;) {
    letter *unread = (letter *)link;
    link = link->next;
    if (unread->to != peer) continue;
    lg_list_remove(&unread->link);
    free(unread);
  }
  pthread_mutex_unlock(&self->line->lock);
  if (!peer->loop) remove_member(NULL, self);
}

void lg_timeline_leave(lg_loop *loop) {
  if (!is_forked(loop)) remove_member(loop, loop->member);
  loop->member = NULL;
}
