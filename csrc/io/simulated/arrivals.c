/* When simulated I/O completes. simulation.h defines the terms.
 *
 * By default each arrival comes as early as it may, in the order asked. A loop that follows a plan
 * (see loopglass/chance.h) chooses instead: any arrival that may come next is an option, and so is
 * holding them all back. No two different plans should give the same run. So holding back is
 * offered only if there is a rival, and what was held back stays so until something has happened.
 */
#include "io/simulated/simulation.h"
#include "io/stream.h"
#include "io/work_queue.h"

lg_window lg_window_from(int64_t start_ns, const lg_latency *latency) {
  if (!latency) return (lg_window){start_ns, LG_NEVER};
  return (lg_window){start_ns + lg_ns_from_ms(latency->low_ms),
                     start_ns + lg_ns_from_ms(latency->high_ms)};
}

lg_window lg_window_for(lg_loop *loop, const lg_stated_latency *latency) {
  int64_t now_ns = loop->clock.now_ns;
  if (!latency || !latency->draw) return lg_window_from(now_ns, latency ? &latency->range : NULL);
  /* An operation is half begun, so for now the loop belongs to no thread and nobody can use it. */
  loop->thread = 0;
  double ms = latency->draw(loop, latency->data);
  loop->thread = lg_thread_id();
  lg_latency drawn = {ms, ms};
  return lg_window_from(now_ns, lg_latency_is_valid(&drawn) ? &drawn : &(lg_latency){0});
}

uint32_t lg_arrival_name(lg_loop *loop) {
  lg_simulation *simulation = lg_simulation_of(loop);
  return lg_name_after(simulation->cause, ++simulation->consequences);
}

lg_arrival *lg_arrival_new(lg_loop *loop, lg_window window, lg_arrival **channel,
                           void (*arrive)(lg_loop *, lg_arrival *), void *subject) {
  lg_simulation *simulation = lg_simulation_of(loop);
  lg_arrival *arrival = malloc(sizeof *arrival);
  if (!arrival) return NULL;
  lg_arrival *before = channel ? *channel : NULL;
  if (before) window.earliest_ns = later(window.earliest_ns, before->node.key);
  *arrival = (lg_arrival){.node = {.key = window.earliest_ns, .id = ++simulation->next_id},
                          .latest_ns = later(window.latest_ns, window.earliest_ns),
                          .before = before,
                          .channel = channel,
                          .contender.name = lg_arrival_name(loop),
                          .arrive = arrive,
                          .subject = subject};
  if (lg_heap_insert(&simulation->future, &arrival->node)) {
    free(arrival);
    return NULL;
  }
  if (before) before->after = arrival;
  if (channel) *channel = arrival;
  return arrival;
}

static void unlink_arrival(lg_simulation *simulation, lg_arrival *arrival) {
  if (arrival->link.next) {
    lg_list_remove(&arrival->link);
  } else {
    lg_heap_remove(&simulation->future, &arrival->node);
  }
  if (arrival->before) arrival->before->after = arrival->after;
  if (arrival->after) {
    arrival->after->before = arrival->before;
  } else if (arrival->channel) {
    *arrival->channel = arrival->before;
  }
}

void lg_arrival_cancel(lg_loop *loop, lg_arrival *arrival) {
  unlink_arrival(lg_simulation_of(loop), arrival);
  free(arrival);
}

static lg_arrival *arrival_at(lg_link *link) { return LG_CONTAINER(link, lg_arrival, link); }

static void deliver(lg_loop *loop, lg_arrival *arrival, bool by_chance) {
  LG_ASSERT(!arrival->before && arrival->node.key <= loop->clock.now_ns);
  unlink_arrival(lg_simulation_of(loop), arrival);
  loop->io->by_chance = by_chance;
  arrival->arrive(loop, arrival);
  loop->io->by_chance = false;
  free(arrival);
}

/* Returns a number above 0 that changes whenever a callback runs or time passes. */
static uint64_t moment(const lg_loop *loop) {
  return 1 + loop->steps + lg_simulation_of(loop)->time_jumps;
}

/* Returns when the next arrival that is not possible yet may come, or LG_NEVER. */
static int64_t first_future_ns(const lg_loop *loop) {
  if (lg_work_may_start(loop->io) || lg_streams_will_send(loop)) return loop->clock.now_ns;
  const lg_heap_node *next = lg_heap_first(&lg_simulation_of(loop)->future);
  return next ? next->key : LG_NEVER;
}

int64_t lg_arrivals_next_ns(const lg_loop *loop) {
  bool some_wait = !lg_list_empty(&lg_simulation_of(loop)->possible);
  return some_wait ? loop->clock.now_ns : first_future_ns(loop);
}

static bool has_ready_work(lg_loop *loop) {
  return lg_has(loop, LG_LIST_SCRIPT) || lg_has(loop, LG_LIST_EMITTING) ||
         lg_has(loop, LG_LIST_MICROTASKS) || loop->host->has_work(loop);
}

/* Returns when the first rival that is no timer can run, or LG_NEVER. */
static int64_t first_other_ns(lg_loop *loop) {
  return has_ready_work(loop) ? loop->clock.now_ns : first_future_ns(loop);
}

static int64_t first_rival_ns(lg_loop *loop) {
  return earlier(first_other_ns(loop), loop->host->first_timer_ns(loop));
}

/* With no plan. An arrival counts as chance if a rival or the next arrival could have come first.
 */
static void deliver_all(lg_loop *loop) {
  lg_link *possible = &lg_simulation_of(loop)->possible;
  if (lg_list_empty(possible)) return;
  int64_t rival_ns = loop->recorder.on ? first_rival_ns(loop) : LG_NEVER;
  while (!lg_list_empty(possible)) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): deliver took the last one out of the list */
    lg_arrival *arrival = arrival_at(possible->next);
    const lg_arrival *next = arrival->link.next == possible ? NULL : arrival_at(arrival->link.next);
    bool could_wait = arrival->latest_ns > later(rival_ns, loop->clock.now_ns);
    deliver(loop, arrival,
            could_wait || (next && !next->before && next->node.key <= arrival->latest_ns));
  }
}

/* Returns the time by which one of the possible arrivals has to come. */
static int64_t deadline_ns(lg_link *possible) {
  int64_t deadline = LG_NEVER;
  LG_LIST_EACH(link, possible) { deadline = earlier(deadline, arrival_at(link)->latest_ns); }
  return deadline;
}

static bool is_option(const lg_loop *loop, const lg_arrival *arrival, int64_t deadline) {
  return !arrival->before && arrival->node.key <= deadline && arrival->passed_over != moment(loop);
}

static lg_arrival *option_at(const lg_loop *loop, int64_t deadline, uint32_t index) {
  LG_LIST_EACH(link, &lg_simulation_of(loop)->possible) {
    if (is_option(loop, arrival_at(link), deadline) && index-- == 0) return arrival_at(link);
  }
  return NULL;
}

static bool may_hold_back(lg_loop *loop, int64_t deadline) {
  return !lg_simulation_of(loop)->waited_in_vain && deadline > loop->clock.now_ns &&
         first_rival_ns(loop) != LG_NEVER;
}

/* ---- Choosing by lateness ----
 * A fresh draw at each choice would let one arrival lag behind k others once in 2^k random runs.
 * Each gets its lateness once, so that it is once in k + 1. */

/* A program may poll until its I/O has come, with immediates, timers or other I/O. */
enum { MOST_WAITS_IN_A_ROW = 100, MOST_STARTED_MEANWHILE = 1000 };

static uint32_t lateness_of(lg_loop *loop, lg_contender *contender) {
  if (!contender->has_lateness) {
    bool is_ready_work = contender == &lg_simulation_of(loop)->ready_work;
    contender->lateness = lg_choose_lateness(loop, contender->name, is_ready_work);
    contender->has_lateness = true;
  }
  return contender->lateness;
}

static void name_next_after(lg_simulation *simulation, const lg_contender *cause) {
  simulation->cause = cause->name;
  simulation->consequences = 0;
}

/* Among equals, ready work goes before an arrival, and the passing of time after it. */
static bool waits_for_rival(lg_loop *loop, const lg_arrival *arrival) {
  lg_simulation *simulation = lg_simulation_of(loop);
  if (simulation->waits_in_a_row == MOST_WAITS_IN_A_ROW) return false;
  bool is_work = has_ready_work(loop);
  lg_contender *rival = is_work ? &simulation->ready_work : &simulation->next_timer;
  if (!rival->has_lateness) rival->name = lg_name_after(rival->name, UINT32_MAX - is_work);
  if (lateness_of(loop, rival) >= (uint64_t)arrival->contender.lateness + is_work) return false;
  if (!is_work) name_next_after(simulation, rival);
  rival->has_lateness = false;
  simulation->waits_in_a_row++;
  return true;
}

/* Returns NULL to hold them all back. */
static lg_arrival *least_late(lg_loop *loop, int64_t deadline, bool may_wait) {
  uint64_t newest = lg_simulation_of(loop)->next_id;
  lg_arrival *least = NULL;
  LG_LIST_EACH(link, &lg_simulation_of(loop)->possible) {
    lg_arrival *arrival = arrival_at(link);
    if (!is_option(loop, arrival, deadline)) continue;
    if (!arrival->contender.has_lateness) arrival->newest_when_offered = newest;
    if (newest - arrival->newest_when_offered > MOST_STARTED_MEANWHILE) return arrival;
    uint32_t lateness = lateness_of(loop, &arrival->contender);
    if (!least || lateness < least->contender.lateness) least = arrival;
  }
  return least && may_wait && waits_for_rival(loop, least) ? NULL : least;
}

/* ---- Following a plan ---- */

/* Lets the plan pick one arrival, or hold them all back. Says whether one came. */
static bool choose_one(lg_loop *loop) {
  lg_link *possible = &lg_simulation_of(loop)->possible;
  int64_t deadline = deadline_ns(possible);
  uint32_t count = 0;
  LG_LIST_EACH(link, possible) { count += is_option(loop, arrival_at(link), deadline); }
  if (!count) return false;
  bool may_wait = may_hold_back(loop, deadline);
  uint32_t options = count + may_wait;
  lg_arrival *chosen =
      options > 1 && lg_chooses_lateness(&loop->chooser)
          ? least_late(loop, deadline, may_wait)
          : option_at(loop, deadline, lg_choose(loop, LG_CHOICE_COMPLETION, options));
  if (chosen) {
    name_next_after(lg_simulation_of(loop), &chosen->contender);
    lg_simulation_of(loop)->waits_in_a_row = 0;
    lg_clock_allow_slack(loop, earlier(deadline, first_other_ns(loop)));
    deliver(loop, chosen, options > 1);
  } else {
    LG_LIST_EACH(link, possible) { arrival_at(link)->passed_over = moment(loop); }
  }
  return chosen;
}

/* For a host that queues every completion before it runs any, as a browser does. If the only rivals
 * are the jobs that this queues, holding back changes nothing unless one of them starts something.
 * So those choices are marked as spare: if none does, the host withdraws that option from them. */
static void choose_all(lg_loop *loop) {
  lg_simulation *simulation = lg_simulation_of(loop);
  lg_link *possible = &simulation->possible;
  if (lg_list_empty(possible)) return;
  lg_chooser *chooser = &loop->chooser;
  bool alone = first_rival_ns(loop) == LG_NEVER && lg_list_empty(&simulation->listeners);
  size_t from = chooser->count;
  do {
    if (!may_hold_back(loop, deadline_ns(possible))) {
      from = SIZE_MAX;
    } else if (from == SIZE_MAX) {
      from = chooser->count;
    }
  } while (choose_one(loop) && !lg_list_empty(possible));
  bool are_spare = alone && from != SIZE_MAX && lg_arrivals_next_ns(loop) == LG_NEVER;
  chooser->spare_from = from;
  chooser->spare_count = are_spare ? chooser->count - from : 0;
}

void lg_arrivals_choose(lg_loop *loop) {
  if (!loop->chooser.planned) {
    deliver_all(loop);
  } else if (loop->host->wants_completion) {
    while (loop->host->wants_completion(loop) && choose_one(loop)) continue;
  } else {
    choose_all(loop);
  }
}

static void move_due_to_possible(lg_loop *loop) {
  lg_simulation *simulation = lg_simulation_of(loop);
  for (lg_heap_node *node;
       (node = lg_heap_first(&simulation->future)) && node->key <= loop->clock.now_ns;) {
    lg_heap_remove(&simulation->future, node);
    lg_list_push(&simulation->possible, &((lg_arrival *)node)->link);
  }
}

int lg_arrivals_poll(lg_loop *loop, int64_t until_ns) {
  lg_simulation *simulation = lg_simulation_of(loop);
  for (size_t holds = loop->holds;;) {
    lg_simulated_pool_start(loop);
    move_due_to_possible(loop);
    lg_arrivals_choose(loop);
    simulation->waited_in_vain = false;
    if (loop->touched || until_ns <= loop->clock.now_ns) return 0;
    /* No job came of those arrivals, but they may have let a stream go on. */
    lg_streams_submit(loop);
    if (loop->touched || (holds && !loop->holds)) return 0;
    const lg_heap_node *next = lg_heap_first(&simulation->future);
    int64_t next_ns = earlier(deadline_ns(&simulation->possible), until_ns);
    if (next) next_ns = earlier(next_ns, next->key);
    if (next_ns == LG_NEVER && lg_list_empty(&simulation->possible)) return 0;
    if (next_ns != LG_NEVER && next_ns > LG_MAX_TIME_NS) return -EOVERFLOW;
    if (next_ns != LG_NEVER) lg_clock_advance(loop, next_ns);
    simulation->waited_in_vain = next_ns == LG_NEVER;
    simulation->time_jumps++;
  }
}

static void drop(lg_arrival *arrival) {
  if (arrival->channel) *arrival->channel = NULL;
  arrival->arrive(NULL, arrival);
  free(arrival);
}

void lg_arrivals_close(lg_loop *loop) {
  lg_simulation *simulation = lg_simulation_of(loop);
  for (lg_link *link; (link = lg_list_pop(&simulation->possible));) drop(arrival_at(link));
  for (size_t i = 0; i < simulation->future.count; i++) {
    drop((lg_arrival *)simulation->future.nodes[i]);
  }
  lg_heap_destroy(&simulation->future);
}
