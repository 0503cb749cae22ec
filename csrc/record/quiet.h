/* Keeps a search of a long chain of sleeps short.
 *
 * A clock reading is quiet when the loop has nothing pending that its timer could race with. Time
 * that slips by there reorders nothing: it only makes all that follows later. A "row" is a series
 * of quiet readings during which the program itself doesn't look at the clock. A slip anywhere in a
 * row has the same effect, so a search needs to try only the first few. */
#ifndef LG_QUIET_H
#define LG_QUIET_H

#include "loopglass.h"

typedef struct lg_quiet_row {
  uint32_t events_seen, pending_jobs;
  bool wants_frame;
  uint32_t timers_started; /* in this row */
} lg_quiet_row;

/* Whether a slip at this reading would only repeat one that was offered earlier in its row. */
bool lg_slip_is_repeat(lg_loop *loop, lg_quiet_row *row, bool starts_timer);

#endif
