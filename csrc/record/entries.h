/* A snapshot lists the pending jobs as entries, in the order in which they will run. A live loop
 * collects them from its lists, and a replay from the events. Either way, the host then gives each
 * an lg_rank, and they are sorted by queue and rank. */
#ifndef LG_ENTRIES_H
#define LG_ENTRIES_H

#include "core/host.h"

int lg_entries_reserve(lg_entries *entries);
/* Leaves a hidden job out. The rank is the job's group, and its place in `entries`. */
int lg_entries_add(lg_loop *loop, lg_entries *entries, lg_job *job);
int lg_entries_add_list(lg_loop *loop, lg_entries *entries, const lg_link *list);
void lg_entries_sort(lg_entries *entries);
/* Moves what is not yet due to LG_QUEUE_WAITING, and sorts. */
void lg_entries_finish(lg_entries *entries, int64_t now_ns);

#endif
