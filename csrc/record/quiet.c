#include "record/quiet.h"

#include "core/loop.h"
/* Slips are tried for this many timers of a row. One would do, but with a few more a short program
 * still has all of its slips tried. */
enum { TIMERS_OFFERED = 4 };

static void catch_up(lg_quiet_row *row, const lg_recorder *recorder) {
  for (; row->events_seen < recorder->count; row->events_seen++) {
    uint8_t kind = recorder->events[row->events_seen].kind;
    if (kind == LG_EVENT_SCHEDULED) row->pending_jobs++;
    if (kind == LG_EVENT_BEGIN || kind == LG_EVENT_CANCELLED) row->pending_jobs--;
    if (kind == LG_EVENT_FRAME_WANTED || kind == LG_EVENT_FRAME) {
      row->wants_frame = kind == LG_EVENT_FRAME_WANTED;
    }
  }
}

bool lg_slip_is_repeat(lg_loop *loop, lg_quiet_row *row, bool starts_timer) {
  if (!loop->recorder.on || loop->recorder.full || loop->member) return false;
  catch_up(row, &loop->recorder);
  /* A timer is recorded once it has its time, so the one being started is not counted yet. */
  bool is_quiet = row->pending_jobs + starts_timer <= 1 && !row->wants_frame &&
                  loop->outside->next_ns(loop) == LG_NEVER;
  row->timers_started = is_quiet ? row->timers_started + starts_timer : 0;
  return row->timers_started > TIMERS_OFFERED;
}
