/* What a policy may choose from on a page. Frames and idle periods keep their own times. */
#include "core/ports.h"
#include "host/browser/browser.h"
#include "record/entries.h"

/* A port's messages keep their order. */
static bool may_run(const lg_loop *loop, const lg_job *job) {
  const lg_port *port = job->role == LG_ROLE_MESSAGE ? job->port : NULL;
  return !port || (port != loop->serving_port && port->inbox[port->first] == job);
}

static int add_tasks(lg_loop *loop, lg_entries *entries, int list) {
  LG_LIST_EACH(link, browser_list(loop, list)) {
    lg_job *job = (lg_job *)link;
    if (!may_run(loop, job) || (job->flags & LG_JOB_HIDDEN)) continue;
    if (lg_entries_add(loop, entries, job)) return -ENOMEM;
    entries->items[entries->count - 1].priority = browser_priority(browser_level_of(job));
  }
  return 0;
}

int lg_browser_add_ready(lg_loop *loop, lg_entries *entries) {
  int status = lg_entries_add_list(loop, entries, &loop->lists[LG_LIST_MICROTASKS]);
  for (int level = LEVEL_INPUT; !status && level < LEVEL_COUNT; level++) {
    for (int list = LIST_RANKED; !status && level == LEVEL_VISIBLE && list <= LIST_DUE; list++) {
      status = add_tasks(loop, entries, list);
    }
    if (!status) status = add_tasks(loop, entries, level);
  }
  return status;
}

bool lg_browser_give_back(lg_loop *loop, lg_job *job) {
  browser_state *browser = browser_of(loop);
  if (job->queue == LG_QUEUE_MICROTASK) return true;
  bool is_listener = job->role == LG_ROLE_LISTENER || browser_level_of(job) == LEVEL_SAME_TASK;
  if (job->queue != LG_QUEUE_TASK || is_listener) return false;
  browser->in_input = false;
  if (lg_job_is_timer(job)) lg_browser_untake_timer(loop, job);
  if (job->role == LG_ROLE_MESSAGE) {
    loop->serving_port = NULL;
    job->port->first--;
    job->port->queued++;
  }
  return true;
}
