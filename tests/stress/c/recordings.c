/* The readers of recordings, on the loop's own events and on events that no loop made. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "world.h"

static const lg_bounds bounds = {.kinds = LG_EVENT_REGROUPED + 1,
                                 .queues = LG_QUEUE_READY + 1,
                                 .phases = LG_PHASE_READY + 1,
                                 .roles = LG_ROLE_INPUT + 1,
                                 .reasons = LG_REASON_OUTSIDE_LOOP + 1,
                                 .marks = LG_MARK_TASK + 1,
                                 .sites = 1};

static void read_steps(const lg_event *events, uint32_t count) {
  uint32_t step_count = 0;
  for (uint32_t i = 0; i < count; i++) step_count += events[i].kind == LG_EVENT_BEGIN;
  lg_step *steps = sure_memory(step_count * sizeof *steps);
  int status = checked(lg_recording_steps(lg_host_of(world.options.host), events, count, steps));
  for (uint32_t i = 0; !status && i < step_count; i++) {
    EXPECT(steps[i].begin <= steps[i].end && steps[i].end < count);
    uint32_t lucky = lg_recording_race(lg_host_of(world.options.host), events, steps, i / 2, i);
    EXPECT(lucky == LG_NO_ID || lucky <= i / 2);
    EXPECT(steps[i].parent == LG_NO_ID || steps[i].parent < i);
  }
  free(steps);
  lg_speed_mark *marks = sure_memory(step_count * sizeof *marks);
  checked(lg_recording_speed_marks(events, count, marks));
  for (uint32_t i = 0; i < step_count; i++) {
    EXPECT(!marks[i].cost_ns || events[marks[i].overtaken].kind == LG_EVENT_SCHEDULED);
  }
  free(marks);
  lg_percent_range points[LG_COST_KINDS];
  checked(lg_recording_turning_points(events, count, points));
}

static int replay(const lg_event *events, uint32_t count, int64_t now_ns, lg_entries *entries) {
  lg_replay all = {lg_host_of(world.options.host), events, sure_memory(count * sizeof *all.index),
                   count};
  *entries = (lg_entries){0};
  int status = lg_replay_prepare(&all);
  if (!status) status = lg_replay_queues(&all, count, now_ns, entries);
  free(all.index);
  return status;
}

/* Returns how many of the events are sound. Whatever passes the check must be readable. */
static int read_events(const lg_event *events, uint32_t count, int64_t now_ns) {
  int sound = checked((int)lg_recording_check(events, count, &bounds));
  if (sound > 0) read_steps(events, (uint32_t)sound);
  lg_entries entries;
  int status = checked(replay(events, count, now_ns, &entries));
  EXPECT(status != -EINVAL || sound < (int)count);
  lg_entries_free(NULL, &entries);
  return sound;
}

static void print_mismatch(const lg_recording *all, const lg_entries *live,
                           const lg_entries *replayed) {
  for (uint32_t i = 0; i < all->count; i++) {
    const lg_event *event = &all->events[i];
    (void)fprintf(stderr, "%u: at %lld, kind %d id %d queue %d code %d group %u detail %lld\n", i,
                  (long long)event->time_ns, event->kind, (int)event->id, event->queue, event->code,
                  event->group, (long long)event->detail);
  }
  for (const lg_entries *side = live; side; side = side == live ? replayed : NULL) {
    (void)fprintf(stderr, "host %d, %s:", world.options.host, side == live ? "live" : "replayed");
    for (size_t i = 0; i < side->count; i++) {
      (void)fprintf(stderr, " %u in %d,", side->items[i].id, side->items[i].queue);
    }
    (void)fputc('\n', stderr);
  }
}

void expect_replay_matches(void) {
  lg_entries live;
  if (checked(lg_loop_entries(world.loop, &live))) return;
  lg_recording all = lg_loop_recording(world.loop);
  int64_t now_ns = lg_now_ns(world.loop);
  int sound = read_events(all.events, all.count, now_ns);
  EXPECT(sound == -ENOMEM || sound == (int)all.count);
  bool is_whole = world.options.record && !world.options.max_events && !world.closing;
  lg_entries replayed = {0};
  if (is_whole && !replay(all.events, all.count, now_ns, &replayed) && !faults_struck()) {
    bool is_same = replayed.count == live.count;
    for (size_t i = 0; is_same && i < live.count; i++) {
      is_same = replayed.items[i].id == live.items[i].id &&
                replayed.items[i].queue == live.items[i].queue;
    }
    if (!is_same) print_mismatch(&all, &live, &replayed);
    EXPECT(is_same);
  }
  lg_entries_free(NULL, &replayed);
  lg_entries_free(world.loop, &live);
}

static int64_t pick_number(void) {
  static const int64_t extremes[] = {-1,        -2,         INT64_MIN,     INT64_MAX,
                                     INT32_MAX, UINT32_MAX, INT64_MAX - 1, 3 * LG_NS_PER_MS};
  uint8_t number = next_byte();
  return number & 128 ? extremes[number % COUNT(extremes)] : number % 16;
}

void read_damaged_recording(void) {
  lg_recording all = lg_loop_recording(world.loop);
  if (!all.count) return;
  lg_event *events = sure_memory(all.count * sizeof *events);
  memcpy(events, all.events, all.count * sizeof *events);
  for (int damage = 1 + next_byte() % 3; damage; damage--) {
    lg_event *event = &events[next_byte() % all.count];
    uint8_t place = next_byte();
    if (place & 128) {
      *(place % 2 ? &event->time_ns : &event->detail) = pick_number();
    } else {
      ((uint8_t *)event)[place % sizeof *event] = next_byte();
    }
  }
  read_events(events, all.count, pick_number());
  free(events);
}

void read_arbitrary_events(void) {
  uint32_t count = next_byte() % 8;
  lg_event *events = sure_memory(count * sizeof *events);
  for (lg_event *event = events; event < events + count; event++) {
    uint8_t names = next_byte();
    event->kind = names % 17;
    event->queue = names / 16;
    event->detail = pick_number();
    event->id = (uint32_t)pick_number();
    names = next_byte();
    event->group = names % 4;
    event->site = names / 4 % 4;
    event->code = event->reason = names / 16;
  }
  read_events(events, count, pick_number());
  free(events);
}
