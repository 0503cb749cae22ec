#include "base/array.h"
#include "core/host.h"

static bool make_room(lg_recorder *recorder) {
  lg_event *events = NULL;
  if (recorder->count < recorder->max_events) {
    events =
        lg_array_reserve(recorder->events, recorder->count, &recorder->capacity, sizeof *events);
  }
  if (events) {
    recorder->events = events;
    if (recorder->capacity > recorder->max_events) recorder->capacity = recorder->max_events;
  } else {
    recorder->on = false;
    recorder->full = true;
  }
  return recorder->on;
}

static inline uint32_t append(lg_loop *loop, lg_event event) {
  lg_recorder *recorder = &loop->recorder;
  if (recorder->count == recorder->capacity && !make_room(recorder)) return LG_NO_ID;
  event.time_ns = lg_clock_now(&loop->clock);
  recorder->events[recorder->count] = event;
  return recorder->count++;
}

uint32_t lg_record(lg_loop *loop, lg_event event) {
  return loop->recorder.on ? append(loop, event) : LG_NO_ID;
}

void lg_record_scheduled(lg_loop *loop, lg_job *job, int64_t due_ns) {
  job->id = LG_NO_ID; /* a timer may have been a step before it became hidden */
  if (job->flags & LG_JOB_HIDDEN) return;
  job->id = append(loop, (lg_event){.kind = LG_EVENT_SCHEDULED,
                                    .id = loop->recorder.running,
                                    .detail = due_ns,
                                    .queue = job->queue,
                                    .group = loop->host->group_of(loop, job),
                                    .site = job->site,
                                    .code = job->role});
}

void lg_record_begin(lg_loop *loop, const lg_job *job) {
  lg_recorder *recorder = &loop->recorder;
  recorder->running = append(loop, (lg_event){.kind = LG_EVENT_BEGIN,
                                              .id = job->id,
                                              .queue = job->queue,
                                              .code = (uint8_t)loop->phase,
                                              .reason = (uint8_t)loop->reason,
                                              .site = (uint32_t)recorder->steps,
                                              .group = loop->by_chance});
  recorder->steps += recorder->on;
  recorder->began_ns = loop->clock.is_virtual ? lg_monotonic_ns() : loop->clock.now_ns;
}

void lg_record_end(lg_loop *loop, lg_result_kind outcome) {
  lg_recorder *recorder = &loop->recorder;
  uint32_t index = append(
      loop, (lg_event){.kind = LG_EVENT_END, .id = recorder->running, .code = (uint8_t)outcome});
  recorder->running = LG_NO_ID;
  if (index == LG_NO_ID) return;
  int64_t ended_ns = loop->clock.is_virtual ? lg_monotonic_ns() : loop->clock.now_ns;
  recorder->events[index].detail = ended_ns - recorder->began_ns;
}

/* A line is often written in pieces. Those with nothing between them need only one mark. */
static int64_t take_back_text(lg_recorder *recorder) {
  if (!recorder->on || !recorder->count) return 0;
  const lg_event *last = &recorder->events[recorder->count - 1];
  if (last->kind != LG_EVENT_MARK || last->code != LG_MARK_TEXT) return 0;
  recorder->count--;
  return last->detail;
}

void lg_record_promise(lg_loop *loop, lg_mark code, uint32_t number, uint32_t site, lg_role role,
                       uint32_t follower) {
  lg_record(loop, (lg_event){.kind = LG_EVENT_MARK,
                             .id = loop->recorder.running,
                             .code = (uint8_t)code,
                             .group = number,
                             .site = site,
                             .reason = (uint8_t)role,
                             .detail = follower});
}

void lg_record_mark(lg_loop *loop, uint8_t code, uint32_t site, int64_t detail) {
  if (code == LG_MARK_TEXT) detail += take_back_text(&loop->recorder);
  if (code == LG_MARK_OUTPUT) take_back_text(&loop->recorder);
  lg_record(loop, (lg_event){.kind = LG_EVENT_MARK,
                             .id = loop->recorder.running,
                             .code = code,
                             .site = site,
                             .detail = detail});
}

uint32_t lg_record_label(lg_loop *loop, const lg_callback *callback) {
  lg_recorder *recorder = &loop->recorder;
  size_t count = recorder->label_count;
  if (!callback->label) return 0;
  if (count && recorder->labels[count - 1] == callback->label) return (uint32_t)count;
  void *labels =
      lg_array_reserve((void *)recorder->labels, count, &recorder->label_capacity, sizeof(char *));
  if (!labels) {
    loop->pending_stop = -ENOMEM;
    return 0;
  }
  recorder->labels = (const char **)labels;
  recorder->labels[recorder->label_count++] = callback->label;
  return (uint32_t)recorder->label_count;
}

const char *lg_loop_label(const lg_loop *loop, uint32_t site) {
  return site && site <= loop->recorder.label_count ? loop->recorder.labels[site - 1] : "";
}

lg_recording lg_loop_recording(const lg_loop *loop) {
  const lg_recorder *recorder = &loop->recorder;
  return (lg_recording){recorder->events, recorder->count,
                        recorder->full ? loop->steps - recorder->steps : 0};
}

void lg_recorder_destroy(lg_recorder *recorder) {
  free(recorder->events);
  free((void *)recorder->labels);
}
