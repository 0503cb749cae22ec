#include "record/entries.h"

#include "base/array.h"
#include "host/host.h"

int lg_entries_reserve(lg_entries *entries) {
  lg_entry *items =
      lg_array_reserve(entries->items, entries->count, &entries->capacity, sizeof *items);
  if (!items) return -ENOMEM;
  entries->items = items;
  return 0;
}

void lg_entries_add(lg_loop *loop, lg_entries *entries, const lg_job *job, int64_t due_ns) {
  if (job->flags & LG_JOB_HIDDEN) return;
  if (due_ns == LG_READY && job->queue == LG_QUEUE_TIMER) {
    due_ns = lg_timer_due_ms(job) * LG_NS_PER_MS;
  }
  entries->items[entries->count] = (lg_entry){.queue = (lg_queue)job->queue,
                                              .role = (lg_role)job->role,
                                              .id = job->id,
                                              .due_ns = due_ns,
                                              .callback = lg_callback_copy(loop, &job->callback),
                                              .group = lg_job_group(job),
                                              .position = entries->count};
  entries->count++;
}

static int add_list(lg_loop *loop, lg_entries *entries, const lg_link *list, int64_t due_ns) {
  LG_LIST_EACH(link, list) {
    if (lg_entries_reserve(entries)) return -ENOMEM;
    lg_entries_add(loop, entries, (lg_job *)link, due_ns);
  }
  return 0;
}

/* The heap keeps no order among lists that are due together, so their ids give it. */
static int add_browser_list(lg_loop *loop, lg_entries *entries, const lg_timer_list *list) {
  size_t first = entries->count;
  int status = add_list(loop, entries, &list->timers, list->due_ns);
  for (size_t i = first; i < entries->count; i++) entries->items[i].list_id = list->node.id;
  return status;
}

static int add_timer_list(lg_loop *loop, lg_entries *entries, const lg_timer_list *list) {
  if (loop->host->kind == LG_HOST_BROWSER) return add_browser_list(loop, entries, list);
  size_t first = entries->count;
  int status = add_list(loop, entries, &list->timers, LG_READY);
  if (first < entries->count) {
    entries->items[first].list_expiry_ms = list->node.key;
    entries->items[first].list_id = list->node.id;
  }
  return status;
}

int lg_loop_entries(lg_loop *loop, lg_entries *entries) {
  *entries = (lg_entries){0};
  int status = lg_check_caller(loop);
  for (int i = 0; !status && i < LG_LIST_VISIBLE_COUNT; i++) {
    status = add_list(loop, entries, &loop->lists[i], i == LG_LIST_WAITING ? LG_NEVER : LG_READY);
  }
  for (size_t i = 0; !status && i < lg_timer_lists_count(&loop->timers); i++) {
    status = add_timer_list(loop, entries, lg_timer_lists_at(&loop->timers, i));
  }
  if (!status) status = lg_entries_order(entries, lg_now_ns(loop), loop->timers.pass_ms);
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
