/* Checks a recording, and works out its steps. */
#include "core/host.h"
#include "core/promise.h"

uint32_t lg_running_event(const lg_loop *loop) {
  return loop->recorder.on ? loop->recorder.running : LG_NO_ID;
}

void lg_stop_recording(lg_loop *loop) { loop->recorder.on = false; }

void lg_discount_ns(lg_loop *loop, int64_t real_ns) {
  if (loop->clock.is_virtual) loop->recorder.began_ns += real_ns;
}

bool lg_microtasks_queued(const lg_loop *loop) {
  return !lg_list_empty(&loop->lists[LG_LIST_MICROTASKS]);
}

bool lg_promise_is_handled(const lg_promise *promise) {
  return promise->flags & LG_PROMISE_HANDLED;
}

void lg_promise_watch(lg_promise *promise, lg_promise_watcher watcher) {
  promise->flags |= LG_PROMISE_WATCHED;
  promise->loop->recorder.promise_watcher = watcher;
}

typedef struct reader {
  const lg_event *events;
  const lg_bounds *bounds;
  bool *pending; /* for each SCHEDULED event */
  uint32_t running, steps;
} reader;

static bool is_sound_mark(const lg_event *mark, const lg_bounds *bounds) {
  switch (mark->code) {
    case LG_MARK_OUTPUT:
      return mark->site < bounds->output_lines;
    case LG_MARK_ERROR:
      return mark->site < bounds->errors;
    case LG_MARK_CALL:
    case LG_MARK_PROMISE:
    case LG_MARK_FULFILLED:
    case LG_MARK_REJECTED:
      return mark->site < bounds->sites;
    case LG_MARK_HANDLER:
      return mark->site < bounds->sites && mark->reason < bounds->roles;
    case LG_MARK_TASK:
      return mark->site < bounds->sites && mark->detail >= 0;
    case LG_MARK_LINE:
      return mark->detail >= -1 && mark->detail <= INT32_MAX;
    default:
      return mark->code < bounds->marks;
  }
}

static bool names_earlier(const reader *state, uint32_t index, lg_event_kind kind) {
  uint32_t id = state->events[index].id;
  return id < index && state->events[id].kind == kind;
}

/* What a browser does between the listeners of one task is put down to the one before. */
static bool names_its_step(const reader *state, uint32_t index) {
  return state->events[index].id == state->running ||
         (state->running == LG_NO_ID && names_earlier(state, index, LG_EVENT_BEGIN));
}

static bool read_begin(reader *state, const lg_event *event, uint32_t index) {
  bool is_sound = state->running == LG_NO_ID && event->site == state->steps++ &&
                  event->code < state->bounds->phases && event->reason < state->bounds->reasons;
  state->running = index;
  return is_sound;
}

static bool read_event(reader *state, const lg_event *event, uint32_t index) {
  const lg_bounds *bounds = state->bounds;
  if (event->kind >= bounds->kinds || event->queue >= bounds->queues) return false;
  /* A run may pass the end of its clock by a little, but views need room to round. */
  if (event->time_ns < 0 || event->time_ns / 2 > LG_MAX_TIME_MS * LG_NS_PER_MS) return false;
  switch (event->kind) {
    case LG_EVENT_SCHEDULED:
      state->pending[index] = true;
      return (event->id == LG_NO_ID || names_earlier(state, index, LG_EVENT_BEGIN)) &&
             event->site < bounds->sites && event->code < bounds->roles &&
             event->detail >= LG_READY;
    case LG_EVENT_READY:
    case LG_EVENT_CANCELLED:
    case LG_EVENT_BEGIN:
      if (event->id >= index || !state->pending[event->id]) return false;
      state->pending[event->id] = event->kind == LG_EVENT_READY;
      return event->kind != LG_EVENT_BEGIN || read_begin(state, event, index);
    case LG_EVENT_REGROUPED:
      return event->id < index && state->pending[event->id];
    case LG_EVENT_END:
      if (state->running == LG_NO_ID || event->id != state->running) return false;
      state->running = LG_NO_ID;
      return true;
    case LG_EVENT_MARK:
      return names_its_step(state, index) && is_sound_mark(event, bounds);
    case LG_EVENT_WORK:
      return names_earlier(state, index, LG_EVENT_SCHEDULED) && event->detail >= 0;
    case LG_EVENT_SENT:
      return names_its_step(state, index);
    case LG_EVENT_RECEIVED:
      return event->code <= LG_NOTE_EXIT;
    case LG_EVENT_COST:
      return event->code < LG_COST_KINDS && event->detail >= 0;
    case LG_EVENT_FRAME:
      return event->id <= index && event->detail >= 0 && event->detail <= event->time_ns;
    case LG_EVENT_FRAME_WANTED:
      return names_its_step(state, index) && event->group > 0;
    default:
      return true;
  }
}

int64_t lg_recording_check(const lg_event *events, uint32_t count, const lg_bounds *bounds) {
  reader state = {events, bounds, calloc((size_t)count + 1, sizeof(bool)), LG_NO_ID, 0};
  if (!state.pending) return -ENOMEM;
  uint32_t index = 0;
  while (index < count && read_event(&state, &events[index], index)) index++;
  free(state.pending);
  return index;
}

/* A timer is ready when it is due, however much later the loop notices. */
static int64_t ready_ns_of(const lg_event *scheduled, const lg_event *readied) {
  if (scheduled->detail != LG_READY && scheduled->detail != LG_NEVER) {
    return scheduled->detail > scheduled->time_ns ? scheduled->detail : scheduled->time_ns;
  }
  if (readied) return readied->time_ns;
  return scheduled->detail == LG_NEVER ? LG_NEVER : scheduled->time_ns;
}

/* Whether it runs between two callbacks, and so belongs to the one before it. */
static bool is_in_between(const lg_step *step) {
  return step->queue >= LG_QUEUE_EVENT && step->queue <= LG_QUEUE_MICROTASK;
}

/* `phase_first` is the first step of the present phase, and `queued` the event that queued this. */
static const lg_step *mark_turn(const lg_host *host, lg_step *step, const lg_step *phase_first,
                                uint32_t queued) {
  if (phase_first && is_in_between(step)) return phase_first;
  bool is_same_phase = phase_first && step->phase == phase_first->phase;
  /* A phase runs only what was ready when it began. */
  bool repeats =
      is_same_phase && (queued > phase_first->begin || step->ready_ns > phase_first->started_ns);
  step->begins_turn = !phase_first || host->begins_turn(step, phase_first->phase, repeats);
  return step->begins_turn || !is_same_phase ? step : phase_first;
}

int lg_recording_steps(const lg_host *host, const lg_event *events, uint32_t count,
                       lg_step *steps) {
  uint32_t *readied = calloc((size_t)count + 1, sizeof *readied);
  if (!readied) return -ENOMEM;
  lg_step *step = NULL;
  const lg_step *phase_first = NULL;
  for (uint32_t i = 0; i < count; i++) {
    const lg_event *event = &events[i];
    if (event->kind == LG_EVENT_READY) {
      readied[event->id] = i;
    } else if (event->kind == LG_EVENT_BEGIN) {
      const lg_event *scheduled = &events[event->id];
      uint32_t ready = readied[event->id];
      int64_t ready_ns = ready_ns_of(scheduled, ready ? &events[ready] : NULL);
      step = steps++;
      *step = (lg_step){.enqueued_ns = scheduled->time_ns,
                        .ready_ns = ready_ns < event->time_ns ? ready_ns : event->time_ns,
                        .started_ns = event->time_ns,
                        .ended_ns = events[count - 1].time_ns,
                        .begin = i,
                        .end = count - 1,
                        .parent = scheduled->id == LG_NO_ID ? LG_NO_ID : events[scheduled->id].site,
                        .site = scheduled->site,
                        .queue = event->queue,
                        .phase = event->code,
                        .role = scheduled->code,
                        .reason = event->reason,
                        .by_chance = event->group != 0};
      phase_first = mark_turn(host, step, phase_first, ready ? ready : event->id);
    } else if (event->kind == LG_EVENT_END && step) {
      step->end = i;
      step->ended_ns = event->time_ns;
      step->slow = event->detail > LG_SLOW_NS;
    }
  }
  free(readied);
  return 0;
}

uint32_t lg_recording_race(const lg_host *host, const lg_event *events, const lg_step *steps,
                           uint32_t first, uint32_t rival) {
  /* A microtask is as much a matter of chance as the task that it follows. */
  while (first && steps[first].queue != LG_QUEUE_EVENT && is_in_between(&steps[first])) first--;
  bool is_bound = steps[rival].parent == first || steps[rival].queue == LG_QUEUE_NEXT_TICK ||
                  steps[rival].queue == LG_QUEUE_MICROTASK;
  if (!steps[first].by_chance || is_bound) return LG_NO_ID;
  return host->could_swap(events, &steps[first], &steps[rival]) ? first : LG_NO_ID;
}
