#include "record/entries.h"

#include "base/array.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int lg_entries_reserve(lg_entries *entries) {
  lg_entry *items =
      lg_array_reserve(entries->items, entries->count, &entries->capacity, sizeof *items);
  if (!items) return -ENOMEM;
  entries->items = items;
  return 0;
}

int lg_entries_add(lg_loop *loop, lg_entries *entries, lg_job *job) {
  if (job->flags & LG_JOB_HIDDEN) return 0;
  if (lg_entries_reserve(entries)) return -ENOMEM;
  int64_t due_ns = loop->host->due_ns_of ? loop->host->due_ns_of(job) : LG_READY;
  if (job->queue == LG_QUEUE_WAITING) due_ns = LG_NEVER;
  lg_rank rank = {
      .group = loop->host->group_of(loop, job), .time = due_ns, .place = entries->count};
  entries->items[entries->count++] = (lg_entry){.queue = (lg_queue)job->queue,
                                                .role = (lg_role)job->role,
                                                .id = job->id,
                                                .due_ns = due_ns,
                                                .callback = lg_callback_copy(loop, &job->callback),
                                                .ticket = lg_job_ticket(loop, job),
                                                .ready_ns = job->ready_ns,
                                                .work_ns = -1,
                                                .rank = rank,
                                                .job = job};
  return 0;
}

int lg_entries_add_list(lg_loop *loop, lg_entries *entries, const lg_link *list) {
  LG_LIST_EACH(link, list) {
    if (lg_entries_add(loop, entries, (lg_job *)link)) return -ENOMEM;
  }
  return 0;
}

static int compare(const void *left, const void *right) {
  const lg_entry *a = left;
  const lg_entry *b = right;
  if (a->queue != b->queue) return COMPARE(a->queue, b->queue);
  if (a->rank.group != b->rank.group) return COMPARE(a->rank.group, b->rank.group);
  if (a->rank.time != b->rank.time) return COMPARE(a->rank.time, b->rank.time);
  if (a->rank.list != b->rank.list) return COMPARE(a->rank.list, b->rank.list);
  return COMPARE(a->rank.place, b->rank.place);
}

void lg_entries_sort(lg_entries *entries) {
  size_t i = 1;
  while (i < entries->count && compare(&entries->items[i - 1], &entries->items[i]) <= 0) i++;
  if (i < entries->count) qsort(entries->items, entries->count, sizeof(lg_entry), compare);
}

void lg_entries_finish(lg_entries *entries, int64_t now_ns) {
  for (lg_entry *entry = entries->items; entry < entries->items + entries->count; entry++) {
    if (entry->due_ns > now_ns) entry->queue = LG_QUEUE_WAITING;
    if (entry->queue == LG_QUEUE_WAITING) entry->rank.group = 0;
  }
  lg_entries_sort(entries);
}

int lg_loop_entries(lg_loop *loop, lg_entries *entries) {
  *entries = (lg_entries){0};
  int status = lg_check_caller(loop);
  if (!status) status = lg_entries_reserve(entries);
  for (int i = 0; !status && i <= LG_LIST_WAITING; i++) {
    status = lg_entries_add_list(loop, entries, &loop->lists[i]);
  }
  if (!status) status = loop->host->snapshot(loop, entries, lg_now_ns(loop));
  if (!status) lg_entries_finish(entries, loop->clock.now_ns);
  if (status) lg_entries_free(loop, entries);
  return status;
}

void lg_entries_free(lg_loop *loop, lg_entries *entries) {
  for (size_t i = 0; loop && i < entries->count; i++) {
    lg_callback_release(loop, &entries->items[i].callback);
  }
  free(entries->items);
  *entries = (lg_entries){0};
}
