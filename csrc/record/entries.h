/* Snapshots of the queues. A live loop and a replay collect entries each in their own way, and
 * put them in order with the same function. */
#ifndef LG_ENTRIES_H
#define LG_ENTRIES_H

#include "loopglass.h"

int lg_entries_reserve(lg_entries *entries);
/* Needs room. Leaves a hidden job out. */
void lg_entries_add(lg_loop *loop, lg_entries *entries, const lg_job *job, int64_t due_ns);
/* Brings the timers to the front, list by list, and returns how many there are. */
size_t lg_entries_group_timers(lg_entries *entries);
/* The first timer of each list must carry the list's expiry and id. */
int lg_entries_order(lg_entries *entries, int64_t now_ns, int64_t pass_ms);

#endif
