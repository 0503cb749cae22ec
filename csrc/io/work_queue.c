#include "io/work_queue.h"

#include "core/policy.h"
#include "record/entries.h"

/* Work that was queued after the thread chose, while the loop was busy, is not on offer. */
static int64_t ask_policy(lg_loop *loop, const lg_link *queue, int64_t free_since_ns) {
  int64_t chosen_ns = later(free_since_ns, ((lg_work_item *)queue->next)->queued_ns);
  lg_entries ready = {0};
  int64_t index = 0;
  LG_LIST_EACH(link, queue) {
    const lg_work_item *work = (lg_work_item *)link;
    if (work->queued_ns > chosen_ns) break;
    if ((index = lg_entries_add(loop, &ready, &work->request->job.job))) break;
    lg_entry *entry = &ready.items[ready.count - 1];
    /* The wait is counted up to the choice, which may lie before the loop's own time. */
    entry->ready_ns = work->queued_ns + (loop->clock.now_ns - chosen_ns);
    if (work->has_duration) entry->work_ns = lg_ns_from_ms(work->duration.low_ms);
  }
  if (!index) index = lg_policy_ask(loop, LG_POLICY_POOL, &ready);
  lg_entries_free(loop, &ready);
  return index;
}

lg_work_item *lg_work_queue_take(lg_loop *loop, int64_t free_since_ns) {
  lg_link *queue = &loop->io->waiting_work;
  if (lg_list_empty(queue) || !lg_has_policy(loop, LG_POLICY_POOL)) {
    return (lg_work_item *)lg_list_pop(queue);
  }
  if (loop->pending_stop || loop->binding.interrupted(loop)) return NULL;
  int64_t index = ask_policy(loop, queue, free_since_ns);
  if (index < 0) {
    if (!loop->binding.interrupted(loop)) loop->pending_stop = (int)index;
    return NULL;
  }
  lg_link *link = queue->next;
  while (index--) link = link->next;
  lg_list_remove(link);
  return (lg_work_item *)link;
}

bool lg_work_queue_dispatch(lg_loop *loop) {
  lg_io *io = loop->io;
  while (lg_work_may_start(io)) {
    lg_work_item *work = lg_work_queue_take(loop, lg_now_ns(loop));
    if (!work) return false;
    int status = lg_pool_submit(loop, &io->work_pool, io->options.pool_size, &work->item);
    if (status) {
      lg_list_restore(&work->item.link);
      loop->pending_stop = status;
      return false;
    }
    io->busy_threads++;
  }
  return true;
}
