/* Finds, in a recording, the orders that depend on how fast the machine is.
 *
 * Each moment of a run is later by the costs that led up to it. Waiting forgets costs: a timer
 * wakes the loop at a time that only depends on those from before it was set. Two moments change
 * places once the costs that lie behind only one of them grow or shrink by the gap between them.
 * Costs that outgrow a wait do count again, so each moment is also taken as if the loop had never
 * slept. */
#include <errno.h>
#include <stdlib.h>

#include "record/clock.h"

/* A step is compared with this many others at most: the timers that are due soonest, and those
 * that ran last. */
enum { MAX_RIVALS = 32 };
/* A longer pause between two steps is a sleep, and not just a turn of the loop. */
#define LONGEST_TURN_NS (LG_NS_PER_MS / 100)
/* A search changes a cost by at least this much. */
#define SMALLEST_CHANGE_NS (LG_NS_PER_MS / 10)

typedef struct moment {
  int64_t time_ns;
  double usual_ns[LG_COST_KINDS]; /* the costs that led up to it */
} moment;

typedef struct waiting_timer {
  uint32_t scheduled;
  moment due;
} waiting_timer;

typedef struct past_step {
  uint32_t begin;
  moment due;   /* for a timer; for any other step, when it began */
  moment found; /* when the loop saw that it was due */
} past_step;

typedef struct walk {
  const lg_event *events;
  moment *scheduled_at; /* for each SCHEDULED event */
  moment *sleepless_at; /* likewise, had the loop never slept */
  bool *is_pending;     /* likewise, of what is neither a timer nor a microtask */
  uint32_t percent[LG_COST_KINDS];
  moment now, pass, sleepless;
  int64_t slept_ns;
  bool in_pass;
  int64_t idle_since_ns;
  int64_t grain_ns; /* the host rounds a timer's start down to a multiple of this */
  waiting_timer timers[MAX_RIVALS];
  past_step late_timers[MAX_RIVALS]; /* that ran since the last sleep or other step */
  size_t timer_count, late_count;
  past_step previous;
  lg_percent_range *points; /* one of these two is wanted */
  lg_speed_mark *marks;
} walk;

/* The step that began at `begin` went before the job `loser`, because the moment `rising` was no
 * later than `falling`. They would swap if costs made the first rise, or the second fall, enough.
 */
typedef struct race {
  uint32_t begin, loser;
  const moment *rising, *falling;
  bool wins_tie;
  bool awaits_reading; /* `rising` is a clock reading, which a slip can delay as well */
  double gap_ns;       /* by how much the two have to move for it to lose */
} race;

/* How much of the gap closes when this kind of cost grows by one percent of the usual. */
static double slope(const race *race, int kind) {
  return (race->rising->usual_ns[kind] - race->falling->usual_ns[kind]) / LG_USUAL_PERCENT;
}

static void note_turning_points(walk *walk, const race *race) {
  double room[LG_COST_KINDS];
  double reach_ns = 0;
  for (int kind = 0; kind < LG_COST_KINDS; kind++) {
    lg_percent_range range = lg_cost_range((lg_cost_kind)kind);
    double percent = walk->percent[kind];
    bool grows = slope(race, kind) > 0;
    room[kind] = grows ? range.most - percent : percent - range.least;
    if (room[kind] > 0) reach_ns += room[kind] * (grows ? 1 : -1) * slope(race, kind);
  }
  if (reach_ns < race->gap_ns) return;
  for (int kind = 0; kind < LG_COST_KINDS; kind++) {
    double rate = slope(race, kind);
    if (rate == 0 || room[kind] <= 0) continue;
    /* A kind that can't close the gap alone goes as far as it can, and leaves the rest. */
    double needed = race->gap_ns / (rate > 0 ? rate : -rate) + 1;
    uint32_t change = (uint32_t)(needed < room[kind] ? needed : room[kind]);
    lg_percent_range *points = &walk->points[kind];
    if (rate > 0) {
      uint32_t point = (uint32_t)later(walk->percent[kind] + change, lg_cost_range(kind).least);
      if (!points->most || point < points->most) points->most = point;
    } else if (walk->percent[kind] - change > points->least) {
      points->least = walk->percent[kind] - change;
    }
  }
}

static void note_mark(walk *walk, const race *race) {
  lg_speed_mark mark = {.overtaken = race->loser};
  double total_ns = 0;
  for (int kind = 0; kind < LG_COST_KINDS; kind++) {
    double cost_ns = -slope(race, kind) * walk->percent[kind];
    total_ns += cost_ns;
    if (cost_ns > (double)mark.cost_ns && cost_ns <= (double)LG_MAX_TIME_NS) {
      mark.kind = (lg_cost_kind)kind;
      mark.cost_ns = (int64_t)cost_ns;
    }
  }
  lg_speed_mark *kept = &walk->marks[walk->events[race->begin].site];
  if (total_ns >= race->gap_ns && !kept->cost_ns) *kept = mark;
}

static double sum_of_costs(const moment *moment) {
  double sum_ns = 0;
  for (int kind = 0; kind < LG_COST_KINDS; kind++) sum_ns += moment->usual_ns[kind];
  return sum_ns;
}

/* How far the two moments are from swapping. The host compares times rounded down to grain_ns, so
 * the one with more costs behind it has to leave the interval that the other is rounded within. */
static int64_t gap_ns(const race *race, int64_t grain_ns) {
  int64_t rising_ns = race->rising->time_ns;
  int64_t falling_ns = race->falling->time_ns;
  if (sum_of_costs(race->rising) > sum_of_costs(race->falling)) {
    return falling_ns - falling_ns % grain_ns + (race->wins_tie ? grain_ns : 0) - rising_ns;
  }
  return falling_ns - (rising_ns - rising_ns % grain_ns + (race->wins_tie ? 0 : grain_ns)) + 1;
}

/* The times in a file may be anything. */
static bool is_on_the_clock(const moment *moment) {
  return moment->time_ns >= -LG_MAX_TIME_NS && moment->time_ns <= LG_MAX_TIME_NS;
}

static void note_race(walk *walk, race race) {
  if (!is_on_the_clock(race.rising) || !is_on_the_clock(race.falling)) return;
  int64_t whole_gap_ns = gap_ns(&race, walk->grain_ns);
  if (whole_gap_ns <= 0) return;
  race.gap_ns = (double)whole_gap_ns;
  if (walk->marks) {
    note_mark(walk, &race);
    return;
  }
  race.gap_ns = (double)later(whole_gap_ns, SMALLEST_CHANGE_NS);
  note_turning_points(walk, &race);
  /* Also try the speed at which the timer is 1 ms short of due. A slip at any of the later clock
   * readings can then make it due, and each gives another order. */
  if (race.awaits_reading && whole_gap_ns > 2 * LG_NS_PER_MS) {
    race.gap_ns -= LG_NS_PER_MS;
    note_turning_points(walk, &race);
  }
}

static bool is_timer(const lg_event *scheduled) {
  return scheduled->detail > scheduled->time_ns && scheduled->detail <= LG_MAX_TIME_NS;
}

static void add_timer(walk *walk, waiting_timer timer) {
  if (walk->timer_count < MAX_RIVALS) {
    walk->timers[walk->timer_count++] = timer;
    return;
  }
  waiting_timer *last = walk->timers;
  for (size_t i = 1; i < MAX_RIVALS; i++) {
    if (walk->timers[i].due.time_ns > last->due.time_ns) last = &walk->timers[i];
  }
  if (timer.due.time_ns < last->due.time_ns) *last = timer;
}

static void remove_timer(walk *walk, uint32_t scheduled) {
  for (size_t i = 0; i < walk->timer_count; i++) {
    if (walk->timers[i].scheduled == scheduled) walk->timers[i] = walk->timers[--walk->timer_count];
  }
}

static void read_scheduled(walk *walk, uint32_t index) {
  const lg_event *event = &walk->events[index];
  /* An interval's next round counts from before its callback ran. */
  bool repeats = event->code == LG_ROLE_INTERVAL && walk->previous.begin &&
                 walk->events[walk->events[walk->previous.begin].id].site == event->site;
  moment *at = &walk->scheduled_at[index];
  *at = repeats ? walk->previous.found : walk->now;
  walk->is_pending[index] = !is_timer(event) && event->queue > LG_QUEUE_MICROTASK;
  if (!is_timer(event)) return;
  /* Node drops the fraction of a millisecond from a timer's start, but a cost adds to it. */
  if (event->queue == LG_QUEUE_TIMER) walk->grain_ns = LG_NS_PER_MS;
  at->time_ns = event->detail + at->time_ns % walk->grain_ns;
  walk->sleepless_at[index] = walk->sleepless;
  walk->sleepless_at[index].time_ns = at->time_ns - walk->slept_ns;
  add_timer(walk, (waiting_timer){index, *at});
}

/* Any timer that still waits might have been due first. Of two due together, the older is. */
static void race_waiting_timers(walk *walk, uint32_t begin, const moment *due) {
  uint32_t scheduled = walk->events[begin].id;
  bool is_a_timer = is_timer(&walk->events[scheduled]);
  for (size_t i = 0; i < walk->timer_count; i++) {
    const waiting_timer *rival = &walk->timers[i];
    note_race(walk, (race){begin, rival->scheduled, due, &rival->due,
                           .wins_tie = is_a_timer && scheduled < rival->scheduled,
                           .awaits_reading = !is_a_timer});
  }
}

/* The timers that ran while this step was waiting might not have been due yet. */
static void race_late_timers(walk *walk, uint32_t scheduled) {
  for (size_t i = 0; i < walk->late_count; i++) {
    const past_step *timer = &walk->late_timers[i];
    if (timer->begin < scheduled) continue;
    note_race(walk, (race){timer->begin, scheduled, &timer->due, &timer->found, .wins_tie = true});
  }
  walk->late_count = 0;
}

/* A Node timer that shares a list with an earlier one overtakes others, but only if it is due. */
static void race_overdue_timers(walk *walk, const past_step *step) {
  for (size_t i = 0; i < walk->timer_count; i++) {
    const waiting_timer *rival = &walk->timers[i];
    if (rival->due.time_ns / walk->grain_ns >= step->due.time_ns / walk->grain_ns) continue;
    note_race(walk,
              (race){step->begin, rival->scheduled, &step->due, &step->found, .wins_tie = true});
  }
}

static void read_begin(walk *walk, uint32_t index) {
  const lg_event *event = &walk->events[index];
  const lg_event *scheduled = &walk->events[event->id];
  if (event->queue <= LG_QUEUE_MICROTASK) return;
  remove_timer(walk, event->id);
  walk->is_pending[event->id] = false;
  bool was_awaited = scheduled->detail > walk->idle_since_ns;
  bool slept = was_awaited && event->time_ns - walk->idle_since_ns > LONGEST_TURN_NS;
  if (slept) {
    walk->slept_ns += event->time_ns - walk->idle_since_ns;
    walk->idle_since_ns = event->time_ns;
    walk->sleepless.time_ns = event->time_ns - walk->slept_ns;
    walk->now = walk->scheduled_at[event->id];
    walk->now.time_ns = event->time_ns;
    walk->pass = walk->now;
    walk->late_count = 0;
  }
  past_step step = {index, walk->now, walk->in_pass ? walk->pass : walk->now};
  if (is_timer(scheduled)) {
    step.due = walk->scheduled_at[event->id];
    race_overdue_timers(walk, &step);
    if (walk->late_count < MAX_RIVALS) walk->late_timers[walk->late_count++] = step;
  } else if (slept && walk->previous.begin > event->id) {
    /* I/O with a latency might have completed before the previous step. */
    const past_step *previous = &walk->previous;
    note_race(walk,
              (race){previous->begin, event->id, &previous->due, &step.due, .wins_tie = true});
  } else {
    race_late_timers(walk, event->id);
  }
  race_waiting_timers(walk, index, &step.due);
  if (walk->points && walk->slept_ns) {
    race_waiting_timers(walk, index,
                        is_timer(scheduled) ? &walk->sleepless_at[event->id] : &walk->sleepless);
  }
  walk->previous = step;
}

/* A timer may have cancelled the step that it raced with. */
static void read_cancelled(walk *walk, uint32_t scheduled) {
  remove_timer(walk, scheduled);
  /* Nobody knows when I/O would have completed, so that is for a search to try. */
  bool was_ready = walk->events[scheduled].detail < 0;
  if (walk->is_pending[scheduled] && (was_ready || walk->points)) race_late_timers(walk, scheduled);
  walk->is_pending[scheduled] = false;
}

static void read_event(walk *walk, uint32_t index) {
  const lg_event *event = &walk->events[index];
  walk->now.time_ns = event->time_ns;
  walk->sleepless.time_ns = event->time_ns - walk->slept_ns;
  switch (event->kind) {
    case LG_EVENT_COST:
      walk->now.usual_ns[event->code] += (double)event->detail;
      walk->sleepless.usual_ns[event->code] += (double)event->detail;
      walk->percent[event->code] = event->group;
      break;
    case LG_EVENT_SCHEDULED:
      read_scheduled(walk, index);
      break;
    case LG_EVENT_CANCELLED:
      read_cancelled(walk, event->id);
      break;
    case LG_EVENT_TIMER_PASS:
      walk->in_pass = event->detail >= 0;
      walk->pass = walk->now;
      break;
    case LG_EVENT_BEGIN:
      read_begin(walk, index);
      break;
    case LG_EVENT_END:
      walk->idle_since_ns = later(walk->idle_since_ns, event->time_ns);
      break;
    default:
      break;
  }
}

/* Speed decides nothing unless something takes time and something else is due at a time. */
static bool may_have_races(const lg_event *events, uint32_t count) {
  bool has_cost = false;
  bool has_due_time = false;
  for (uint32_t i = 0; i < count; i++) {
    has_cost |= events[i].kind == LG_EVENT_COST;
    has_due_time |= events[i].kind == LG_EVENT_SCHEDULED && events[i].detail > 0;
    if (has_cost && has_due_time) return true;
  }
  return false;
}

static int read_all(walk *walk, uint32_t count) {
  if (!may_have_races(walk->events, count)) return 0;
  walk->grain_ns = 1;
  walk->scheduled_at = calloc(count, sizeof *walk->scheduled_at);
  walk->is_pending = calloc(count, sizeof *walk->is_pending);
  walk->sleepless_at = calloc(count, sizeof *walk->sleepless_at);
  int status = walk->scheduled_at && walk->sleepless_at && walk->is_pending ? 0 : -ENOMEM;
  for (uint32_t index = 0; index < count && !status; index++) read_event(walk, index);
  /* A timer may have ended the program before its rival could run. */
  for (uint32_t index = 0; index < count && !status; index++) {
    if (walk->is_pending[index]) read_cancelled(walk, index);
  }
  free(walk->scheduled_at);
  free(walk->sleepless_at);
  free(walk->is_pending);
  return status;
}

int lg_recording_turning_points(const lg_event *events, uint32_t count, lg_percent_range *points) {
  for (int kind = 0; kind < LG_COST_KINDS; kind++) points[kind] = (lg_percent_range){0};
  return read_all(&(walk){.events = events, .points = points}, count);
}

int lg_recording_speed_marks(const lg_event *events, uint32_t count, lg_speed_mark *marks) {
  return read_all(&(walk){.events = events, .marks = marks}, count);
}
