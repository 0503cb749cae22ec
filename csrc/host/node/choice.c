/* What a policy may choose from on Node, and how it takes one that the host did not offer. */
#include "core/timer.h"
#include "host/node/node.h"
#include "record/entries.h"

/* A list never expires later than its first timer is due, unless it was set from a stale clock. */
static int add_due_timers(lg_loop *loop, lg_entries *entries, size_t index, int64_t now_ms) {
  const node_timer_list *list = node_timer_list_at(node_of(loop), index);
  if (!list || list->node.key > now_ms) return 0;
  LG_LIST_EACH(link, &list->timers) {
    if (node_due_ms((lg_timer *)link) > now_ms) break;
    if (lg_entries_add(loop, entries, (lg_job *)link)) return -ENOMEM;
  }
  int status = add_due_timers(loop, entries, 2 * index + 1, now_ms);
  return status ? status : add_due_timers(loop, entries, 2 * index + 2, now_ms);
}

int lg_node_add_ready(lg_loop *loop, lg_entries *entries) {
  const node_state *node = node_of(loop);
  int status = lg_entries_add_list(loop, entries, &loop->lists[LG_LIST_MICROTASKS]);
  node_list end = node->exiting ? NODE_TICKS + 1 : NODE_QUEUE_COUNT;
  for (node_list list = 0; !status && list < end; list++) {
    status = lg_entries_add_list(loop, entries, &node->lists[list]);
  }
  if (!status && !node->exiting) {
    status = add_due_timers(loop, entries, 0, lg_now_ns(loop) / LG_NS_PER_MS);
  }
  for (size_t i = 0; i < entries->count; i++) entries->items[i].rank.group = 0;
  lg_entries_sort(entries);
  return status;
}

/* A port hands out its own messages, and a private list is gone once its timer has been taken.
 * Node also runs a timer that it has picked even if the drain before it refreshes it. */
bool lg_node_give_back(lg_loop *loop, lg_job *job) {
  if (job->queue != LG_QUEUE_TIMER) {
    return job->queue >= LG_QUEUE_NEXT_TICK && job->role != LG_ROLE_MESSAGE;
  }
  bool is_due = node_due_ms(job) <= lg_now_ns(loop) / LG_NS_PER_MS;
  if (!is_due || (job->host_state & HAS_HANDLE)) return false;
  job->host_state &= ~HAS_FIRED;
  return true;
}

static lg_phase phase_for(const lg_loop *loop, const lg_job *job) {
  if (job->queue == LG_QUEUE_TIMER) return LG_PHASE_TIMERS;
  if (job->queue == LG_QUEUE_IO) return LG_PHASE_POLL;
  if (job->queue == LG_QUEUE_IMMEDIATE) return LG_PHASE_CHECK;
  return job->queue == LG_QUEUE_CLOSE ? LG_PHASE_CLOSE : loop->phase;
}

void lg_node_take(lg_loop *loop, lg_job *job, bool is_offered) {
  node_state *node = node_of(loop);
  lg_list_remove(&job->link);
  if (lg_job_is_timer(job)) lg_timer_count_hold(loop, job, false);
  if (job->queue == LG_QUEUE_TIMER) job->host_state |= HAS_FIRED;
  if (job->role == LG_ROLE_INTERVAL) node->round_start_ns = lg_now_ns(loop);
  if (is_offered) return;
  if (job->queue == LG_QUEUE_TIMER) lg_node_leave_handle(node, job);
  if (job->queue == LG_QUEUE_CLOSE && job->role == LG_ROLE_MESSAGE) lg_node_port_closed(job->port);
  if (node->due == job) node->due = NULL;
  loop->phase = phase_for(loop, job);
  /* Like code outside the loop, it gets a drain, and its errors don't disturb the phase. */
  if (!node->drain) node->drain = DRAIN_TICKS;
  node->outside_drain = true;
}
